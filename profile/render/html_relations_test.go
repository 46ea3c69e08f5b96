//go:build integration

package render

import (
	"fmt"
	"testing"

	"github.com/lakeprof/lakeprof/profile/report"
)

// collisions counts the boxes that overlap another or leave the picture, and the lines that cross a box.
const collisions = `[...document.querySelectorAll('.diagram svg')].flatMap(picture => {
	const boxes = [...picture.querySelectorAll('.entity rect')].map(rect => rect.getBBox());
	const frame = picture.viewBox.baseVal;
	const within = (p, b) => p.x > b.x + 1 && p.x < b.x + b.width - 1 && p.y > b.y && p.y < b.y + b.height;
	const points = [...picture.querySelectorAll('.wire')].flatMap(wire => Array.from({length: 60}, (_, i) => wire.getPointAtLength(wire.getTotalLength() * i / 60)));
	return [
		...boxes.filter(a => a.y < 0 || a.y + a.height > frame.height || boxes.some(b => a !== b && within({x: a.x + 5, y: a.y + 1}, b))),
		...points.filter(p => boxes.some(b => within(p, b))),
	];
}).length`

func TestPageOfRelations(t *testing.T) {
	b := startBrowser(t)
	b.open(rendered(t, HTML, relatedReport(t)))
	b.shows(".card:has(.checks) .aside", "1 of 2 passed")
	b.visit("relations", "Relations")
	b.shows("tbody tr:first-child td", "foreign key", `web.clicks › <b>\u001b`, "sales.orders › id", "2,000", ">99.9%", "1")
	b.shows("summary", "5 × no time")
	b.expect(`[...document.querySelectorAll('.entity .name')].map(name => name.textContent).sort()`, "clicks,locked,orders")
	b.click(`.entity[aria-label="web.clicks"] rect`)
	b.expect(`document.querySelector('.centre')?.ariaLabel + ' ' + document.querySelectorAll('.entity').length`, "web.clicks 2")
	b.visit("table?id=prod:sales.orders", "ordersiceberg")
	b.expect(`document.querySelectorAll('.entity').length`, "3")

	// Links that skip columns, close a cycle or stay in their table, and then a group too large to draw.
	r := largeReport(t, 60)
	ids := r.Tables.IDs()
	r.Relations = new(report.Relations)
	add := func(from, to int) {
		r.Relations.ForeignKeys = append(r.Relations.ForeignKeys, linkBetween(ids[from], fmt.Sprint("to_", to), ids[to], 0))
	}
	for _, pair := range [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 2}, {0, 3}, {4, 2}, {4, 4}, {5, 1}, {1, 5}, {6, 3}, {6, 0}} {
		add(pair[0], pair[1])
	}
	for i := 11; i < 60; i++ {
		add(10, i)
	}
	b.open(rendered(t, HTML, r))
	b.visit("relations", "Relations")
	b.expect(`[...document.querySelectorAll('.diagram')].map(d => d.querySelectorAll('.entity').length)`, "15,7")
	b.shows(".diagram + .note", "14 of its 49 links are drawn.")
	b.expect(collisions, "0")
}
