// Only `CI` keeps Bun from writing snapshots. The tests must not see it, or they may act otherwise.
"use strict";
delete process.env.CI;
