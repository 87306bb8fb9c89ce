// Tells switched code which variant to run. A runner may change `provegreenMark` between tests.
function provegreenVariant(site) {
  var own = provegreenVariant;
  if (!own.position) {
    var node = globalThis.process;
    var fs = node && node.getBuiltinModule ? node.getBuiltinModule("fs") : require("fs");
    own.position = fs.readFileSync("POSITION_FILE", "utf8").split(" ").map(Number);
    own.record = fs.writeSync.bind(fs, own.position[2] && fs.openSync("REACH_FILE", "a"));
    own.seen = [];
  }
  if (site === own.position[0]) {
    if (globalThis.provegreenMeeting) globalThis.provegreenMeeting.add(site + " " + own.position[1]);
    return own.position[1];
  }
  if (own.position[2] && site && own.seen[site] !== (globalThis.provegreenMark || true)) {
    own.seen[site] = globalThis.provegreenMark || true;
    own.record(site + "\n");
  }
  return 0;
}
// It reads its files before a test can mock them.
provegreenVariant(0);
