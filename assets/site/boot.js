// Stands in index.html itself, so that it can say which other file is missing or cut off.

const darkness = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => document.documentElement.classList.toggle("dark", darkness.matches);
darkness.addEventListener("change", followTheme);
followTheme();

addEventListener("DOMContentLoaded", async () => {
  const advice = "Reload the page. If that does not help, the site's owner has to upload its files again.";
  /** @type {Parameters<typeof import("./scripts/page.js").start>[0] & {scripts: Record<string, number>}} */
  let site;

  /** A browser does not tell which script failed, so this looks at each. @param {unknown} error */
  async function complaint(error) {
    if (location.protocol === "file:") {
      return "This page needs a web server. In its folder, run: python -m http.server --bind 127.0.0.1";
    }
    if (!site) return `The file index.html is cut off. ${advice}`;
    const faults = Object.entries(site.scripts).map(async ([path, size]) => {
      const response = await fetch(path, { cache: "reload" });
      if (response.status === 404) return `The file ${path} is missing.`;
      return response.ok && (await response.blob()).size < size ? `The file ${path} is cut off.` : "";
    });
    const found = (await Promise.all(faults).catch(() => [])).find(Boolean);
    return `${found ?? (error instanceof Error ? error.message : error)} ${advice}`;
  }

  try {
    site = JSON.parse(document.getElementById("site")?.textContent ?? "");
    if (!("Papa" in window)) throw new Error("The CSV reader did not load.");
    (await import("./scripts/page.js")).start(site, complaint);
  } catch (error) {
    const message = Object.assign(document.createElement("p"), { className: "note failure", role: "alert" });
    message.textContent = await complaint(error);
    document.body.replaceChildren(document.querySelector(".masthead") ?? "", message);
  }
});
