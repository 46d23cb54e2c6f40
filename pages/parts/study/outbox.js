// Keeps each rating in this browser until CFX says that it is stored, and sends it until then.
// Streamlit drops without a word whatever is sent while the link is down, or to an expired session.

const FIRST_RETRY_MS = 1500;
// Longer than CFX waits for a locked database, so that requests do not pile up.
const SLOWEST_RETRY_MS = 6000;

class Outbox {
  // `post` sends a request, and `onLate` hears that it has had no answer yet.
  constructor(rater, post, onLate) {
    Object.assign(this, { post, onLate, prefix: `cfx-rating-${rater}-` });
  }

  // Of every tab, and of earlier visits.
  get waiting() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return keys.map((key) => JSON.parse(localStorage.getItem(key)));
  }

  waitingFor(number) {
    return JSON.parse(localStorage.getItem(this.prefix + number));
  }

  keep(number, rating, lastStored) {
    // The time orders ratings from two devices. The rest guards against a clock that is behind.
    const earlier = Math.max(lastStored, this.waitingFor(number)?.sequence ?? 0);
    const sequence = Math.max(Date.now(), earlier + 1);
    localStorage.setItem(this.prefix + number, JSON.stringify({ number, rating, sequence }));
  }

  // Every request carries all that is waiting, so a later one can take an earlier one's place.
  send(move) {
    this.request = { id: String(Math.random()), ratings: this.waiting, move };
    this.repeat();
  }

  repeat(patience = FIRST_RETRY_MS) {
    this.stop();
    this.timer = setTimeout(() => {
      this.onLate();
      this.repeat(Math.min(2 * patience, SLOWEST_RETRY_MS));
    }, patience);
    this.post(this.request);
  }

  // Forgets the ratings of the request with this id, and says whether it was the one under way.
  confirm(id) {
    if (!this.request || id !== this.request.id) return false;
    for (const { number, sequence } of this.request.ratings) {
      if (this.waitingFor(number)?.sequence === sequence) localStorage.removeItem(this.prefix + number);
    }
    this.request = null;
    this.stop();
    return true;
  }

  stop() {
    clearTimeout(this.timer);
  }
}
