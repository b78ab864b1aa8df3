// The link's options. They belong after its #, which is sent to no server, and are moved there from after a ?.
export const options = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);

if (location.search) history.replaceState(null, "", `${location.pathname}#${options}`);
addEventListener("hashchange", () => location.reload());
