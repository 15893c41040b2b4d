// Copies the libraries' own builds from node_modules to web/lib, or to the folder that is
// named, with their licences and types.
// The only changes: imports name the neighbouring file, and links to source maps are dropped.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";

/** Each file's name in web/lib, the module that it is, and its build within the package. */
const libraries = [
  ["preact", "preact", "dist/preact.mjs"],
  ["hooks", "preact/hooks", "hooks/dist/hooks.mjs"],
  ["htm", "htm", "dist/htm.mjs"],
  ["cytoscape", "cytoscape", "dist/cytoscape.esm.min.mjs"],
  ["d3-force", "d3-force", "dist/d3-force.min.mjs"],
  ["d3-dispatch", "d3-dispatch", "dist/d3-dispatch.min.mjs"],
  ["d3-quadtree", "d3-quadtree", "dist/d3-quadtree.min.mjs"],
  ["d3-timer", "d3-timer", "dist/d3-timer.min.mjs"],
];

const font = ["source-serif", "WOFF2/TTF/SourceSerif4-Regular.ttf.woff2"];

const read = (pkg, file) => readFileSync(`node_modules/${pkg}/${file}`, "utf8");
const licence = (pkg, file) =>
  `${pkg} ${JSON.parse(read(pkg, "package.json")).version}\n\n${read(pkg, file).replaceAll("\r", "").trim()}\n`;

const lib = process.argv[2] ?? "web/lib";
mkdirSync(lib, { recursive: true });
const licences = new Set();
for (const [name, module, build] of libraries) {
  const pkg = module.split("/")[0];
  const code = read(pkg, build)
    .replace(/\bfrom"(preact|d3-\w+)"/g, 'from"./$1.js"')
    .replace(/^\/\/# sourceMappingURL=.*\n?/m, "");
  writeFileSync(`${lib}/${name}.js`, code);
  const exported = ["htm", "cytoscape"].includes(name) ? "{ default }" : "*";
  writeFileSync(`${lib}/${name}.d.ts`, `export ${exported} from "${module}";\n`);
  licences.add(licence(pkg, "LICENSE"));
}
copyFileSync(`node_modules/${font.join("/")}`, `${lib}/source-serif.woff2`);
licences.add(licence(font[0], "LICENSE.md"));
writeFileSync(`${lib}/licences.txt`, [...licences].join(`\n${"-".repeat(72)}\n\n`));
