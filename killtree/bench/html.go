package bench

import (
	"io"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// WriteHTML writes one self-contained page, with the matrix, plots of time against
// size, and every figure.
func (r *Report) WriteHTML(w io.Writer) error {
	g := r.grid()
	body := []page.HTML{
		page.Markup(`<p class="lede">%s. %s %s</p>`, r.Machine, r.conditions(), r.Time.Format(time.DateOnly)),
		warningHTML(r.warning()),
		page.Markup(`<div class="card"><h3>Recommendation</h3><p>%s</p></div>`, r.Recommendation),
		page.Markup(`<h2>Survivors, then time</h2><p class="muted">%s</p>`, matrixKey),
		page.Markup(`<div class="matrix">%s</div>`, g.matrix().HTML()),
		r.glossary().HTML(),
	}
	for _, note := range r.Notes {
		body = append(body, page.Markup(`<p class="muted">%s.</p>`, note))
	}
	body = append(body, plotsHTML(g.plots("", g.strategies)),
		"<h2>The shapes</h2>", g.catalogue().HTML(),
		"<h2>Every figure</h2><details><summary>Median, 95th percentile and interquartile range of each combination</summary>",
		r.details().HTML(), "</details><h2>Machine</h2>", page.Machines(r.Machine).HTML())
	return page.Write(w, "Killing process trees on "+r.Machine.Label(), body...)
}

func warningHTML(text string) page.HTML {
	if text == "" {
		return ""
	}
	return page.Markup(`<p class="bad strong">%s</p>`, text)
}

func plotsHTML(plots []plot) page.HTML {
	const heading = "<h2>Time against size</h2>"
	if len(plots) == 0 {
		return heading + `<p class="muted">No shape was ended at more than one size.</p>`
	}
	markup := page.HTML(heading + `<p class="muted">Medians, with a bar from the quickest trial to the 95th percentile. ` +
		`Both scales are logarithmic. A strategy has no point where it left a survivor.</p><div class="grid plots">`)
	for _, p := range plots {
		markup += p.html()
	}
	return markup + "</div>"
}
