// Narrows the files that Jest found, so that a selection cannot add one.
"use strict";
const { isSelected } = require("./report.cjs");

/** Jest 30 reads the strings and earlier versions the objects. @param {string[]} files */
module.exports = async (files) => ({
  filtered: files.filter(isSelected).flatMap((test) => [test, { test }]),
});
