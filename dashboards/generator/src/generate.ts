import { writeFileSync } from "node:fs";

import { DASHBOARDS, FOLDER, render } from "./dashboards.js";

for (const [name, dashboard] of DASHBOARDS) {
  writeFileSync(new URL(name, FOLDER), render(dashboard));
}
