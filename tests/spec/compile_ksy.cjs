// Usage: node compile_ksy.cjs DESCRIPTION.ksy FOLDER
// Writes a Python parser into FOLDER. NODE_PATH has kaitai-struct-compiler and js-yaml.
const fs = require("node:fs");
const path = require("node:path");
const compiler = require("kaitai-struct-compiler");
const yaml = require("js-yaml");

const [description, folder] = process.argv.slice(2);
compiler.compile("python", yaml.load(fs.readFileSync(description, "utf8")), null, false).then(
  (files) => {
    for (const [name, text] of Object.entries(files)) {
      fs.writeFileSync(path.join(folder, name), text);
    }
  },
  (error) => {
    console.error(`${description}: ${error}`);
    process.exit(1);
  },
);
