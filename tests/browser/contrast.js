// Lists the visible words and numbers whose contrast with what is behind it is under `least` (WCAG 2).
(least) => {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host;
  const box = (element) => element.getBoundingClientRect();
  const ancestry = (element) => (element ? [...ancestry(parentOf(element)), element] : []);

  // Paints the backgrounds from the page's down to the element's, and then `ink`, if any.
  function luminance(element, ink) {
    let opacity = 1;
    const layers = ancestry(element).map((each) => {
      const style = getComputedStyle(each);
      const isBehind = box(each).height >= box(element).height; // unlike a slider's knob
      return [isBehind ? style.backgroundColor : "transparent", (opacity *= style.opacity)];
    });
    if (ink) layers.push([ink, opacity * getComputedStyle(element).fillOpacity]);
    for (const [colour, alpha] of [["white", 1], ...layers]) {
      Object.assign(pixel, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
    }
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map((x) => linear(x / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) =>
      each.shadowRoot ? [each, ...within(each.shadowRoot)] : [each],
    );
  const isExempt = (element) =>
    ancestry(element).some((each) =>
      each.matches(":disabled, [disabled], [aria-disabled=true], [data-stale=true], canvas"),
    );

  return within(document.body).flatMap((element) => {
    const isField = element.matches("textarea, input:is([type=text], [type=number], :not([type]))");
    const words = isField
      ? element.value || element.placeholder
      : [...element.childNodes].filter((node) => node instanceof Text).map((node) => node.data).join("");
    const isShown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    if (!/[\p{L}\p{N}]/u.test(words) || !isShown || isExempt(element)) return [];
    const style = getComputedStyle(element, isField && !element.value ? "::placeholder" : null);
    const ink = element instanceof SVGElement ? style.fill : style.color;
    const sides = [luminance(element, ink) + 0.05, luminance(element) + 0.05];
    const ratio = Math.max(...sides) / Math.min(...sides);
    return ratio < least ? [`${words.trim().slice(0, 40)}: ${ratio.toFixed(2)}, ${ink}`] : [];
  });
}
