export * from "d3-dispatch";
