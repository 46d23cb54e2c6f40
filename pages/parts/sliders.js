// Streamlit's sliders jump to a finger as soon as it lands, so a swipe down the page would move
// them. Here they hear of a touch only once it goes sideways. A tap still arrives, as a click.
(() => {
  if (window.cfxGuardsSliders) return;
  window.cfxGuardsSliders = true;

  const SIDEWAYS_PIXELS = 8;
  const isOnSlider = (event) => event.target.closest("[data-testid=stSlider]");
  const intercept = (name, listener) => addEventListener(name, listener, { capture: true });
  let landing = null;

  intercept("touchstart", (event) => isOnSlider(event) && event.stopPropagation());
  intercept("pointerdown", (event) => {
    landing = event.isTrusted && event.pointerType === "touch" && isOnSlider(event) ? event : null;
    if (landing) event.stopPropagation();
  });
  intercept("pointermove", (event) => {
    if (event.pointerId !== landing?.pointerId) return;
    const across = Math.abs(event.clientX - landing.clientX);
    if (across > Math.max(SIDEWAYS_PIXELS, Math.abs(event.clientY - landing.clientY))) {
      landing.target.dispatchEvent(new PointerEvent("pointerdown", landing));
    }
  });
})();
