// Keeps the newest words in view, until the reader scrolls back.
const root = document.documentElement;
const button = document.getElementById("live");
const SLACK_PX = 4;
let following = true;
let lastTop = 0;

function follow(wanted) {
  following = button.hidden = wanted;
  document.body.classList.toggle("following", wanted);
}

/** Only the reader moves the view up and away from the end: when the page shrinks, the view stays at its end. */
function look() {
  if (root.scrollHeight - innerHeight - scrollY <= SLACK_PX) follow(true);
  else if (scrollY < lastTop) follow(false);
  lastTop = scrollY;
}

function keepUp() {
  if (following) scrollTo(0, root.scrollHeight);
  lastTop = scrollY;
}

export function setUpScrolling() {
  history.scrollRestoration = "manual";
  follow(true);
  addEventListener("scroll", look);
  addEventListener("resize", keepUp);
  new ResizeObserver(keepUp).observe(document.body);
  button.onclick = () => {
    follow(true);
    keepUp();
  };
}
