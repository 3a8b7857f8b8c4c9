// Pans and zooms a drawing inside a frame, by mouse, touch and keyboard.

const closestZoom = 4;
const dragThreshold = 4;

export class Viewport {
  /**
   * @param {HTMLElement} frame
   * @param {SVGGElement} layer Holds the drawing, which starts at the origin.
   * @param {number} width
   * @param {number} height
   */
  constructor(frame, layer, width, height) {
    this.frame = frame;
    this.layer = layer;
    this.size = { width, height };
    this.x = 0;
    this.y = 0;
    this.scale = 1;
    /** Whether the last press moved, and so is no click. */
    this.dragged = false;
    /** @type {Map<number, {x: number, y: number}>} */
    this.pointers = new Map();

    frame.addEventListener("wheel", (event) => this.turnWheel(event), {
      passive: false,
    });
    frame.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.pointers.set(event.pointerId, this.pointOf(event));
      this.dragged = this.pointers.size > 1;
    });
    addEventListener("pointermove", (event) => this.drag(event));
    addEventListener("pointerup", (event) => this.pointers.delete(event.pointerId));
    addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
  }

  /** @param {MouseEvent} event */
  pointOf(event) {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** @param {WheelEvent} event A pinch on a touchpad comes as small steps with Ctrl held. */
  turnWheel(event) {
    event.preventDefault();
    const step = Math.min(
      Math.max(event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1), -150),
      150,
    );
    this.zoom(Math.exp(-step / 500), this.pointOf(event));
  }

  /** @param {PointerEvent} event */
  drag(event) {
    const from = this.pointers.get(event.pointerId);
    if (!from) return;
    const to = this.pointOf(event);
    if (!this.dragged && Math.hypot(to.x - from.x, to.y - from.y) < dragThreshold) return;
    this.dragged = true;
    this.pointers.set(event.pointerId, to);
    const other = [...this.pointers.values()].find((point) => point !== to);
    if (!other) return this.pan(to.x - from.x, to.y - from.y);
    const span = (/** @type {typeof to} */ point) =>
      Math.hypot(point.x - other.x, point.y - other.y) || 1;
    this.zoom(span(to) / span(from), other);
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.x += right;
    this.y += down;
    this.layer.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  /**
   * @param {number} factor
   * @param {{x: number, y: number}} around The point that stays where it is.
   */
  zoom(factor, around = { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 }) {
    const scale = Math.min(Math.max(this.scale * factor, this.wholeScale() / 2), closestZoom);
    const moved = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((around.x - this.x) * moved, (around.y - this.y) * moved);
  }

  wholeScale() {
    return Math.min(
      this.frame.clientWidth / this.size.width,
      this.frame.clientHeight / this.size.height,
      1.1,
    );
  }

  fit() {
    this.scale = this.wholeScale();
    this.x = (this.frame.clientWidth - this.size.width * this.scale) / 2;
    this.y = (this.frame.clientHeight - this.size.height * this.scale) / 2;
    this.pan(0, 0);
  }

  /**
   * Brings an element to the middle, large enough to read, unless it can be read already.
   * @param {Element} element
   * @param {number} readable The least scale for that.
   */
  reveal(element, readable) {
    const frame = this.frame.getBoundingClientRect();
    let box = element.getBoundingClientRect();
    const inside =
      box.left >= frame.left &&
      box.right <= frame.right &&
      box.top >= frame.top &&
      box.bottom <= frame.bottom;
    if (inside && this.scale >= readable) return;
    this.zoom(Math.max(readable / this.scale, 1));
    box = element.getBoundingClientRect();
    this.pan(
      (frame.left + frame.right - box.left - box.right) / 2,
      (frame.top + frame.bottom - box.top - box.bottom) / 2,
    );
  }

  /** @param {string} key */
  press(key) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => this.zoom(1.3),
      "=": () => this.zoom(1.3),
      "-": () => this.zoom(1 / 1.3),
      0: () => this.fit(),
      ArrowLeft: () => this.pan(60, 0),
      ArrowRight: () => this.pan(-60, 0),
      ArrowUp: () => this.pan(0, 60),
      ArrowDown: () => this.pan(0, -60),
    };
    actions[key]?.();
    return key in actions;
  }
}
