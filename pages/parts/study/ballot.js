// The rating controls. Users' text only ever reaches `textContent` and `value`.

// Nobody reads an item this fast: input so soon after it appears was meant for the one before.
const SETTLING_MS = 350;
const BLOCKED = "non_actionable";
const RATED = "You rated this. Choose again to change it. Back and Next save an edited comment.";

export default function draw(component) {
  const root = component.parentElement.querySelector(".ballot");
  const ballot = (root.ballot ??= new Ballot(root, component.data.rater));
  ballot.show(component);
  return () => ballot.remove();
}

class Ballot {
  constructor(root, rater) {
    this.root = root;
    const post = (request) => this.component.setTriggerValue("sent", request);
    this.outbox = new Outbox(rater, post, () => this.sayLate());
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
    this.outbox.stop();
    delete this.root.ballot;
  }

  // With no item, as at the end of a study, only the outbox is at work.
  show(component) {
    const [before, data] = [this.data, component.data];
    Object.assign(this, { component, data });
    const isAnswered = this.outbox.confirm(data.answered);
    if (isAnswered) this.part(".waiting").textContent = "";
    if (!before && this.outbox.waiting.length) this.outbox.send(null);
    // A new session does not hear the request that woke it.
    else if (this.outbox.request && before.session !== data.session) this.outbox.repeat();

    if (data.number === null) delete this.root.dataset.number;
    else if (before?.number !== data.number) this.startItem(Boolean(before));
    else if (isAnswered) this.settle();
  }

  // The rating that was last given to this item, whether or not it is stored yet.
  get rating() {
    return this.outbox.waitingFor(this.data.number)?.rating ?? this.data.rating;
  }

  settle() {
    this.mark(this.rating?.verdict);
    this.part(".next span").textContent = this.data.rating ? "Next" : "Skip";
    this.part(".note").textContent = this.data.rating ? RATED : "";
    this.isSending = false;
    this.root.ariaBusy = "true";
    clearTimeout(this.timer);
    this.timer = setTimeout(() => (this.root.ariaBusy = "false"), SETTLING_MS);
  }

  sayLate() {
    const count = this.outbox.waiting.length;
    const kept = count === 1 ? "Your rating is" : `Your ${count} ratings are`;
    const words = count
      ? `Not saved yet. ${kept} kept in this browser, and will be sent as soon as possible. ` +
        "If you leave now, open this link here again later."
      : "No answer from CFX yet. Trying again…";
    const notice = this.part(".waiting");
    if (notice.textContent !== words) notice.textContent = words;
    if (!this.isSending) return;
    notice.scrollIntoView({ block: "nearest" });
    this.isSending = false;
    this.root.ariaBusy = "false";
  }

  startItem(isAfterAnother) {
    const { number, changes, longestComment } = this.data;
    const rating = this.rating;
    this.root.dataset.number = number;
    this.comment.maxLength = longestComment;
    this.comment.value = rating?.comment ?? sessionStorage.getItem(this.draftKey) ?? "";
    this.firstComment = this.comment.value;
    this.part(".back").disabled = number === 1;
    this.part(".changes").replaceChildren(
      ...changes.map((change, at) => tickBox(change, at + 1, rating?.blocked)),
    );
    this.askWhich(false);
    this.settle();
    // On a phone the controls are below the item, whose top may be out of sight.
    if (isAfterAnother) document.querySelector(".st-key-rate_top")?.scrollIntoView({ block: "nearest" });
  }

  get isBusy() {
    return this.root.ariaBusy === "true";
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
    const [rating, comment] = [this.rating, this.comment.value];
    this.send(rating && comment !== this.firstComment ? { ...rating, comment } : null, step);
  }

  send(rating, step) {
    const { number, lastSequence } = this.data;
    if (rating) this.outbox.keep(number, rating, lastSequence);
    this.isSending = true;
    this.root.ariaBusy = "true";
    clearTimeout(this.timer);
    this.outbox.send({ start: number, step });
  }

  press(event) {
    if (this.data.number === null) return;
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
