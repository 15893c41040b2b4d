export * from "d3-timer";
