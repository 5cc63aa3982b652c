//go:build linux

package main

import (
	"errors"
	"fmt"
	"html"
	"strings"
)

// The colours stand out from both white and black. A style for dark screens would follow the
// reader's system, which need not match the page.
const ink = "#737d88"

var barColours = map[string]string{millrace: "#2f81f7", native: "#c9740a"}

const (
	chartWidth  = 760
	barsLeft    = 220
	longestBar  = 480
	barsTop     = 64
	barPitch    = 18
	jobSpacing  = 12
	chartFooter = 24
)

// chart draws Millrace's speed over Flume's, as SVG.
func (r *results) chart() (string, error) {
	type bar struct {
		contender string
		ratio     float64
		y         int
	}
	var bars []bar
	var labels strings.Builder
	y, largest := barsTop, 1.0
	for _, j := range r.Jobs {
		top := y
		for _, contender := range []string{millrace, native} {
			if ratio, ok := j.overFlume(contender, round.rate); ok {
				bars = append(bars, bar{contender, ratio, y})
				y, largest = y+barPitch, max(largest, ratio)
			}
		}
		if y > top {
			fmt.Fprintf(&labels, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", barsLeft-10, (top+y)/2+4, html.EscapeString(j.Title))
			y += jobSpacing
		}
	}
	if len(bars) == 0 {
		return "", errors.New("a chart needs a job that both Millrace and Flume have run")
	}

	const title = "Events a second, as a multiple of Flume's"
	var svg strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="14" fill="%s">`, chartWidth, y+chartFooter, ink)
	line(`<title>%s</title>`, title)
	line(`<text x="%d" y="20" font-size="16" font-weight="600">%s</text>`, barsLeft, title)
	for i, entry := range [][2]string{{millrace, "Millrace, by default"}, {native, "With --stock native"}} {
		x := barsLeft + 190*i
		line(`<rect x="%d" y="34" width="12" height="12" fill="%s"/><text x="%d" y="45">%s</text>`, x, barColours[entry[0]], x+18, entry[1])
	}
	svg.WriteString(labels.String())
	flumeAt := barsLeft + longestBar/largest
	for _, b := range bars {
		length := longestBar * b.ratio / largest
		line(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`, barsLeft, b.y, length, barPitch-3, barColours[b.contender])
		line(`<text x="%.1f" y="%d" font-weight="600">%.1f×</text>`, max(barsLeft+length, flumeAt)+6, b.y+13, b.ratio)
	}
	line(`<path d="M%.1f %dV%d" stroke="%s" stroke-width="1.5" stroke-dasharray="4 3"/>`, flumeAt, barsTop-6, y, ink)
	line(`<text x="%.1f" y="%d" text-anchor="middle">Flume</text>`, flumeAt, y+16)
	line(`</svg>`)
	return svg.String(), nil
}
