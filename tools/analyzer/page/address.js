// The view as the address's fragment, so that it can be reloaded, gone back to and sent as a link:
// #timeline&job=1&from=2000&to=9000

const address = {
  /** @type {Record<string, string>} */
  pending: {},
  timer: 0,
  /** True while the page follows the address, which it must not change meanwhile. */
  following: false,

  section: () => location.hash.slice(1).split("&")[0],

  /** @param {string} key */
  get: (key) => new URLSearchParams(location.hash.slice(1)).get(key) ?? "",

  /** Null if the address has no such number. @param {string} key */
  number(key) {
    const value = Number.parseFloat(this.get(key));
    return Number.isFinite(value) ? value : null;
  },

  /** An empty value removes its key. @param {Record<string, string>} values */
  set(values) {
    if (this.following) return;
    Object.assign(this.pending, values);
    // Browsers refuse to change the address as often as a drag would.
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), 150);
  },

  /** @param {string} section */
  text(section) {
    const values = new URLSearchParams(location.hash.split("&").slice(1).join("&"));
    for (const [key, value] of Object.entries(this.pending)) {
      if (value) values.set(key, value);
      else values.delete(key);
    }
    return `#${[section, String(values)].join("&").replace(/&$/, "")}`;
  },

  flush() {
    if (Object.keys(this.pending).length > 0) history.replaceState(null, "", this.text(this.section()));
    this.pending = {};
  },

  /** Starts a new view, from which Back returns to the present one. @param {string} section */
  visit(section) {
    this.flush();
    history.pushState(null, "", this.text(section));
  },

  /** Calls `show` now, and whenever the user changes the address. @param {() => void} show */
  follow(show) {
    const run = () => {
      this.pending = {};
      this.following = true;
      show();
      this.following = false;
    };
    addEventListener("popstate", run);
    run();
  },
};
