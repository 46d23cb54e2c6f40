// The rating controls. Users' text only ever reaches `textContent` and `value`.

// Nobody reads an item this fast: input so soon after it appears was meant for the one before.
const SETTLING_MS = 350;
const PATIENCE_MS = 10_000;
const BLOCKED = "non_actionable";
const RATED = "You rated this. Choose again to change it. Back and Next save an edited comment.";

export default function draw(component) {
  const root = component.parentElement.querySelector(".ballot");
  const ballot = (root.ballot ??= new Ballot(root));
  ballot.show(component);
  return () => ballot.remove();
}

class Ballot {
  constructor(root) {
    this.root = root;
    this.comment = this.part("textarea");
    this.comment.oninput = () => sessionStorage.setItem(this.draftKey, this.comment.value);
    this.comment.onkeydown = (event) => {
      event.stopPropagation(); // or the page's shortcuts, and Streamlit's, would hear the typing
      if (event.key === "Escape") this.comment.blur();
    };
    for (const button of root.querySelectorAll("[data-verdict]")) {
      this.onRate(button, () => this.choose(button.dataset.verdict));
    }
    this.onRate(this.part(".confirm"), () => this.rate(BLOCKED, this.ticked()));
    this.part(".cancel").onclick = () => this.askWhich(false);
    this.part(".back").onclick = () => this.step(-1);
    this.part(".next").onclick = () => this.step(1);
    this.part(".changes").onchange = () => this.allowConfirm();
    this.onKey = (event) => this.press(event);
    addEventListener("keydown", this.onKey);
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  // Until its item is rated, a comment stays in this tab, through skips and refreshes.
  get draftKey() {
    return `cfx-comment-${this.data.rater}-${this.data.number}`;
  }

  remove() {
    removeEventListener("keydown", this.onKey);
    clearTimeout(this.timer);
    delete this.root.ballot;
  }

  show(component) {
    const [before, data] = [this.data, component.data];
    Object.assign(this, { component, data });
    if (before?.number === data.number && before.turn === data.turn) return;
    if (before?.number !== data.number) this.startItem(Boolean(before));
    this.mark(data.rating?.verdict);
    this.part(".next span").textContent = data.rating ? "Next" : "Skip";
    this.part(".note").textContent = data.rating ? RATED : "";
    this.busyFor(SETTLING_MS, () => {});
    this.isSending = false;
  }

  startItem(isAfterAnother) {
    const { number, rating, changes, longestComment } = this.data;
    this.root.dataset.number = number;
    this.comment.maxLength = longestComment;
    this.comment.value = rating?.comment ?? sessionStorage.getItem(this.draftKey) ?? "";
    this.firstComment = this.comment.value;
    this.part(".back").disabled = number === 1;
    this.part(".changes").replaceChildren(
      ...changes.map((change, at) => tickBox(change, at + 1, rating?.blocked)),
    );
    this.askWhich(false);
    // On a phone the controls are below the item, whose top may be out of sight.
    if (isAfterAnother) document.querySelector(".st-key-rate_top")?.scrollIntoView({ block: "nearest" });
  }

  get isBusy() {
    return this.root.ariaBusy === "true";
  }

  busyFor(milliseconds, then) {
    clearTimeout(this.timer);
    this.root.ariaBusy = "true";
    this.timer = setTimeout(() => {
      this.root.ariaBusy = "false";
      then();
    }, milliseconds);
  }

  mark(verdict) {
    for (const button of this.root.querySelectorAll("[data-verdict]")) {
      button.ariaPressed = button.dataset.verdict === verdict;
    }
  }

  onRate(button, rate) {
    button.onclick = (event) => {
      const isSecondClick = event.detail > 1 && performance.now() - this.clickedAt < 2 * SETTLING_MS;
      this.clickedAt = performance.now();
      if (event.detail) button.blur(); // or a later Space would press it for another item
      if (!this.isBusy && !isSecondClick) rate();
    };
  }

  choose(verdict) {
    // Asked of a lone change too, or the keys that tick and save would rate the next item.
    if (verdict === BLOCKED) this.askWhich(true);
    else this.rate(verdict, []);
  }

  askWhich(isAsking) {
    this.part(".which").hidden = !isAsking;
    this.part(".verdicts").hidden = this.part(".steps").hidden = isAsking;
    this.allowConfirm();
  }

  allowConfirm() {
    this.part(".confirm").disabled = !this.ticked().length;
  }

  ticked() {
    return [...this.root.querySelectorAll("input:checked")].map((box) => box.value);
  }

  rate(verdict, blocked) {
    this.mark(verdict);
    this.send({ verdict, blocked, comment: this.comment.value }, null);
  }

  step(step) {
    if (this.isSending) return;
    const [rating, comment] = [this.data.rating, this.comment.value];
    this.send(rating && comment !== this.firstComment ? { ...rating, comment } : null, step);
  }

  send(rating, step) {
    this.isSending = true;
    this.busyFor(PATIENCE_MS, () => {
      this.isSending = false;
      this.mark(this.data.rating?.verdict);
      this.part(".note").textContent = "No answer from CFX. Check the connection, and try again.";
    });
    this.component.setTriggerValue("sent", { number: this.data.number, rating, step });
  }

  press(event) {
    const [target] = event.composedPath();
    const isTyping = target.matches?.("textarea, input:not([type=checkbox]), [contenteditable]");
    const isOwnEnter = event.key === "Enter" && target.matches?.("button, a, summary");
    if (isOwnEnter && event.repeat) event.preventDefault();
    if (isTyping || isOwnEnter || event.ctrlKey || event.metaKey || event.altKey) return;
    // By position too: on some keyboards the digits need Shift.
    const key = event.code?.match(/^Digit(\d)$/)?.[1] ?? event.key;
    const control = [...this.root.querySelectorAll("[data-key]")].find(
      (each) => each.dataset.key.toLowerCase() === key?.toLowerCase() && !each.closest("[hidden]"),
    );
    if (!control) return;
    event.preventDefault();
    if (event.repeat) return;
    if (control === this.comment) control.focus();
    else control.click();
  }
}

function tickBox({ feature, words }, place, blocked = []) {
  const [label, box, key] = ["label", "input", "kbd"].map((tag) => document.createElement(tag));
  Object.assign(box, { type: "checkbox", value: feature, checked: blocked.includes(feature) });
  key.textContent = box.dataset.key = place;
  label.append(...(place < 10 ? [key] : []), box, words);
  return label;
}
