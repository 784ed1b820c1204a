"use strict";

function formatTime(ms) {
  if (ms < 1000) return `${+ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  if (ms < 60000) return `${+(ms / 1000).toFixed(2)} s`;
  const seconds = Math.round(ms / 1000), minutes = Math.floor(seconds / 60);
  const both = (large, unit, small, subunit) => small ? `${large} ${unit} ${small} ${subunit}` : `${large} ${unit}`;
  return minutes < 60 ? both(minutes, "min", seconds % 60, "s") : both(Math.floor(minutes / 60), "h", minutes % 60, "min");
}

// A Timeline draws attempts in one lane per job slot. It uses a canvas, which
// stays quick with a hundred thousand of them.
//
// A bar is {slot, start, end, tone, label, outcome, owner}. A slot below 0 is not a job's, and has no number.
class Timeline {
  static margin = 30;
  static axis = 22;

  // Higher layers are drawn later, so that no failure is hidden by its neighbours.
  static layer({ tone }) { return { passed: 0, skipped: 1, expected_failure: 1, failed: 3, broken: 3 }[tone] ?? 2; }

  constructor(section, bars, { isShown, onPick }) {
    this.canvas = section.querySelector("canvas");
    this.tip = section.querySelector("#tip");
    this.unzoom = section.querySelector("#unzoom");
    this.isShown = isShown;

    this.slots = [...new Set(bars.map(bar => bar.slot))].sort((a, b) => a - b);
    const lanes = new Map(this.slots.map((slot, lane) => [slot, lane]));
    this.bars = bars.map(bar => ({ ...bar, lane: lanes.get(bar.slot) })).sort((a, b) => Timeline.layer(a) - Timeline.layer(b));
    this.laneHeight = Math.max(Math.min(22, 320 / this.slots.length), Math.min(3, 960 / this.slots.length));
    this.whole = bars.reduce(([from, to], bar) => [Math.min(from, bar.start), Math.max(to, bar.end)], [0, 1]);
    this.view = this.whole;
    this.listen(onPick);
  }

  listen(onPick) {
    const { canvas } = this;
    canvas.onpointerdown = event => {
      this.drag = [event.offsetX, event.offsetX];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
      if (!this.drag) return this.showTip(event);
      this.drag[1] = event.offsetX;
      this.draw();
    };
    canvas.onpointerup = event => {
      if (!this.drag) return;
      const [left, right] = this.drag.sort((a, b) => a - b);
      this.drag = null;
      if (right - left > 5) return this.zoom([this.timeAt(left), this.timeAt(right)]);
      this.draw();
      const owner = this.barAt(event)?.owner;
      if (owner) onPick(owner);
    };
    canvas.onpointercancel = () => { this.drag = null; this.draw(); };
    canvas.onpointerleave = () => { this.tip.hidden = true; };
    this.unzoom.onclick = () => this.zoom(this.whole);
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
  }

  zoom(view) {
    if (view[1] - view[0] >= 0.01) this.view = view;
    this.unzoom.hidden = this.view === this.whole;
    this.tip.hidden = true;
    this.draw();
  }

  xOf(time) { return Timeline.margin + (time - this.view[0]) * this.scale; }
  timeAt(x) { return this.view[0] + (x - Timeline.margin) / this.scale; }

  barAt({ offsetX, offsetY }) {
    const lane = Math.floor((offsetY - Timeline.axis) / this.laneHeight);
    const within = slack => this.bars.findLast(bar =>
      bar.lane === lane && this.xOf(bar.start) - slack <= offsetX && offsetX <= Math.max(this.xOf(bar.end), this.xOf(bar.start) + 2) + slack);
    return within(0) ?? within(3);
  }

  showTip(event) {
    const bar = this.barAt(event), { tip, canvas } = this;
    tip.hidden = !bar;
    if (!bar) return;
    tip.textContent = `${bar.label}\n${bar.outcome}, ${formatTime(bar.end - bar.start)}`;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.offsetX + 24, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${canvas.offsetTop + event.offsetY + 16}px`;
  }

  draw() {
    const { canvas } = this, width = canvas.clientWidth;
    const height = Timeline.axis + this.slots.length * this.laneHeight;
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    this.scale = Math.max(width - Timeline.margin, 1) / (this.view[1] - this.view[0]);

    const pen = canvas.getContext("2d"), style = getComputedStyle(canvas), colours = {};
    const colour = name => colours[name] ??= style.getPropertyValue(`--${name}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    this.drawAxes(pen, colour, width, height);
    for (const bar of this.bars) this.drawBar(pen, colour, width, bar);
    if (this.drag) {
      pen.globalAlpha = 0.2;
      pen.fillStyle = colour("link");
      pen.fillRect(this.drag[0], 0, this.drag[1] - this.drag[0], height);
    }
  }

  drawAxes(pen, colour, width, height) {
    const least = 110 / this.scale, power = 10 ** Math.floor(Math.log10(least));
    const clock = least > 10000 && [15, 30, 60, 120, 300, 600, 1800, 3600].map(s => s * 1000).find(step => step >= least);
    const step = clock || [1, 2, 5, 10].map(n => n * power).find(step => step >= least);
    const decimals = Math.max(0, 3 - Math.floor(Math.log10(step)));
    const first = Math.ceil(this.view[0] / step);
    for (let tick = 0; tick <= width / 110; tick++) {
      const time = (first + tick) * step, x = Math.round(this.xOf(time));
      const label = step >= 15000 && time ? formatTime(time) : `${(time / 1000).toFixed(decimals)} s`;
      pen.fillStyle = colour("rule");
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = colour("dim");
      if (x + 5 + pen.measureText(label).width < width) pen.fillText(label, x + 5, 10);
    }
    const every = Math.ceil(13 / this.laneHeight);
    this.slots.forEach((slot, lane) => {
      if (slot >= 0 && lane % every === 0) pen.fillText(slot + 1, 0, Timeline.axis + (lane + 0.5) * this.laneHeight);
    });
  }

  drawBar(pen, colour, width, bar) {
    if (bar.end < this.view[0] || bar.start > this.view[1]) return;
    const left = Math.min(Math.max(this.xOf(bar.start), Timeline.margin), width - 3);
    const span = Math.min(this.xOf(bar.end), width) - left;
    const gap = this.laneHeight > 8 ? 3 : this.laneHeight / 4, top = Timeline.axis + bar.lane * this.laneHeight;
    const shown = !bar.owner || this.isShown(bar.owner);
    // Faded bars that overlap would add up to solid, so the thinnest are left out.
    if (!shown && span < 0.5) return;
    pen.globalAlpha = shown ? 1 : 0.18;
    const notable = shown && Timeline.layer(bar) >= 2, drawn = Math.max(span > 4 ? span - 1 : span, notable ? 3 : 1);
    if (notable && span < 3 && this.bars.length > 500) {
      // In a crowd, a sliver of red on green would be lost without a border.
      pen.fillStyle = colour("card");
      pen.fillRect(left - 2, top, drawn + 4, this.laneHeight - gap);
    }
    pen.fillStyle = colour(bar.tone);
    pen.fillRect(left, top, drawn, this.laneHeight - gap);
    if (span < 50 || this.laneHeight < 16) return;
    const label = [bar.label, bar.label.slice(bar.label.indexOf(":") + 1)].find(text => pen.measureText(text).width < span - 12);
    pen.fillStyle = colour("card");
    if (label) pen.fillText(label, left + 6, top + (this.laneHeight - gap) / 2 + 0.5);
  }
}

