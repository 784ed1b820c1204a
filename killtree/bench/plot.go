package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// The frame of a plot, in the units of its view box.
const (
	plotWidth, plotHeight = 520, 320
	plotLeft, plotRight   = 56, plotWidth - 20
	plotTop, plotBottom   = 10, plotHeight - 42

	palette = 10 // classes series0 and on
)

// A plot is time against size for one shape.
type plot struct {
	title  string
	sizes  []int
	series []series
}

type series struct {
	name   string
	colour int
	points []Result // all ended, by size
}

// plots returns a plot for each shape that was ended at several sizes. A strategy's
// index in colours gives it the same colour on every plot.
func (g grid) plots(suffix string, colours []string) []plot {
	var plots []plot
	for _, shape := range g.shapes {
		p := plot{title: shape + suffix}
		for _, name := range g.strategies {
			points := slices.DeleteFunc(g.ofShape(name, shape), func(r Result) bool { return !r.ended() || r.Size < 1 })
			slices.SortFunc(points, func(a, b Result) int { return a.Size - b.Size })
			for _, point := range points {
				p.sizes = append(p.sizes, point.Size)
			}
			if len(points) > 0 {
				p.series = append(p.series, series{name, slices.Index(colours, name) % palette, points})
			}
		}
		slices.Sort(p.sizes)
		if p.sizes = slices.Compact(p.sizes); len(p.sizes) > 1 {
			plots = append(plots, p)
		}
	}
	return plots
}

// span returns the ends of a point's bar.
func span(r Result) (low, high float64) {
	low, high = *r.Median, *r.Median
	for _, t := range r.Trials {
		low = min(low, t.elapsed())
	}
	if r.P95 != nil {
		high = max(high, *r.P95)
	}
	return max(low, minTime), max(high, minTime)
}

// A scale maps values to positions, logarithmically.
type scale struct{ low, high, from, to float64 }

func (s scale) at(value float64) float64 {
	return s.from + (s.to-s.from)*math.Log(max(value, s.low)/s.low)/math.Log(s.high/s.low)
}

// ticks are the round values within the scale, closer together if it is short.
func (s scale) ticks() []float64 {
	steps := []float64{1}
	if s.high/s.low < 200 {
		steps = []float64{1, 2, 5}
	}
	var ticks []float64
	for power := math.Floor(math.Log10(s.low)); power <= min(math.Log10(s.high), 12); power++ {
		for _, step := range steps {
			if tick := step * math.Pow(10, power); s.low <= tick && tick <= s.high {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

func (p plot) scales() (x, y scale) {
	const margin = 1.25
	x = scale{float64(p.sizes[0]) / margin, float64(p.sizes[len(p.sizes)-1]) * margin, plotLeft, plotRight}
	y = scale{math.Inf(1), 0, plotBottom, plotTop}
	for _, s := range p.series {
		for _, point := range s.points {
			low, high := span(point)
			y.low, y.high = min(y.low, low/margin), max(y.high, high*margin)
		}
	}
	return x, y
}

// A drawing collects markup.
type drawing struct{ strings.Builder }

func (d *drawing) add(format page.HTML, args ...any) {
	d.WriteString(string(page.Markup(format, args...)))
}

func (p plot) html() page.HTML {
	var d drawing
	x, y := p.scales()
	d.add(`<figure class="card"><h3>%s</h3><svg viewBox="0 0 %d %d" role="img" aria-label="Time against size: %[1]s">`,
		p.title, plotWidth, plotHeight)
	for _, tick := range y.ticks() {
		d.add(`<path d="M%d %.1fH%d" stroke="var(--line)"/><text x="%d" y="%.1f" text-anchor="end">%s</text>`,
			plotLeft, y.at(tick), plotRight, plotLeft-6, y.at(tick)+4, tickLabel(tick))
	}
	for _, size := range p.sizes {
		d.add(`<path d="M%.1f %dV%d" stroke="var(--line)"/><text x="%[1]f" y="%[4]d" text-anchor="middle">%[5]d</text>`,
			x.at(float64(size)), plotTop, plotBottom, plotBottom+16, size)
	}
	d.add(`<text x="%d" y="%d" text-anchor="middle">processes in the tree</text>`, (plotLeft+plotRight)/2, plotHeight-6)
	for i, s := range p.series {
		// Side by side, the bars of one size do not hide one another.
		s.draw(&d, x, y, 2.5*(float64(i)-float64(len(p.series)-1)/2))
	}
	d.add(`</svg><figcaption class="legend">`)
	for _, s := range p.series {
		d.add(`<span><b class="series%d">●</b> %s</span> `, s.colour, s.name)
	}
	d.add("</figcaption></figure>\n")
	return page.HTML(d.String())
}

func (s series) draw(d *drawing, x, y scale, shift float64) {
	d.add(`<g class="series%d" stroke="currentColor" fill="currentColor"><polyline fill="none" stroke-width="1.5" points="`, s.colour)
	for _, point := range s.points {
		d.add("%.1f,%.1f ", x.at(float64(point.Size))+shift, y.at(*point.Median))
	}
	d.add(`"/>`)
	for _, point := range s.points {
		across := x.at(float64(point.Size)) + shift
		low, high := span(point)
		d.add(`<path d="M%.1f %.1fV%.1f" opacity=".55"/>`, across, y.at(low), y.at(high))
		d.add(`<circle cx="%.1f" cy="%.1f" r="2.5"><title>%s, %d processes: %s</title></circle>`,
			across, y.at(*point.Median), s.name, point.Size, duration(*point.Median))
	}
	d.add("</g>\n")
}

func tickLabel(ms float64) string {
	if ms >= 1000 {
		return fmt.Sprintf("%.3g s", ms/1000)
	}
	return fmt.Sprintf("%.3g ms", ms)
}
