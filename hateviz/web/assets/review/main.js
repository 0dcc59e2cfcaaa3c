// The review component. Streamlit mounts it again on every rerun, and after a lost connection, so the
// desk lives here and only its element moves.

import * as cover from "../cover.js";
import { Desk } from "./desk.js";
import { onKey } from "./keys.js";
import { View } from "./view.js";

let open = null;

export function mount({ data, parentElement }) {
  const identity = JSON.stringify([data.workspace, data.reviewer, data.dataset, data.queue, data.model, data.other]);
  if (open?.identity !== identity || open.desk.closed) {
    open?.desk.close();
    open?.view.root.remove();
    const desk = new Desk(data, identity);
    open = { identity, desk, view: new View(desk) };
    desk.start();
  }
  const { desk, view } = open;
  if (view.root.parentNode !== parentElement) {
    parentElement.append(view.root);
    // The menu that chose this queue would otherwise keep the keys.
    if (document.activeElement?.matches("[role=combobox]")) document.activeElement.blur();
  }
  desk.configure(data);
  // Leaving the page hands the posts back. A remount arrives well within this time.
  return () => setTimeout(() => view.root.isConnected || desk.close(), 3000);
}

const showing = () => open && open.view.root.isConnected && !open.desk.closed && !cover.isHidden();

addEventListener("keydown", (event) => showing() && onKey(event, open.desk, open.view), true);
addEventListener("pointermove", () => showing() && open.desk.supply.touch(), { passive: true });
addEventListener("pagehide", () => open?.desk.close());
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("online", () => open?.desk.supply.wake());
cover.changes.addEventListener("reveal", () => showing() && open.desk.revealed(cover.revealing));
