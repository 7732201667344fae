import type { Dashboard } from "@grafana/grafana-foundation-sdk/dashboard";

import { agents } from "./agents.js";
import { health } from "./health.js";
import { readiness } from "./readiness.js";
import { traffic } from "./traffic.js";

export const FOLDER = new URL("../../grafana/", import.meta.url);

/** By file name. Panels are numbered, since links to one go by its id. */
export const DASHBOARDS = new Map(
  Object.entries({ agents, health, readiness, traffic }).map(([name, builder]): [string, Dashboard] => {
    const built = builder.build();
    const panels = built.panels?.map((panel, index) => ({ ...panel, id: index + 1 }));
    // The SDK's default placement would fold the links to the other dashboards into a menu.
    const links = built.links?.map((link) => ({ ...link, placement: undefined }));
    return [`${name}.json`, { ...built, panels, links }];
  }),
);

export function render(dashboard: Dashboard): string {
  return `${JSON.stringify(dashboard, null, 2)}\n`;
}
