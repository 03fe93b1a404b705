// Overlap, the evidence for the number of clusters, and traces.
if (byId("overlap-chart")) {
  const all = d3.range(data.classes.length), side = Math.max(14, Math.min(56, 520 / all.length));
  const strongest = Math.max(0.1, data.leaks[0]?.share ?? 0);
  const sentence = (d) => `Rows of ${className(d.from)} are ${percent(d.share)} likely to be in ${className(d.to)}.`;
  const own = data.certainty.map((share, k) => ({from: k, to: k, share})).filter((d) => d.share > 0);
  const cell = {x: "to", y: "from"}, figure = {...cell, text: (d) => (100 * d.share).toFixed(1), pointerEvents: "none"};
  const names = {domain: all, tickFormat: (k) => (k === data.k && side < 50 ? "out" : data.classes[k].name), tickSize: 0};
  byId("overlap-chart").append(Plot.plot({
    width: 80 + side * all.length, height: 48 + side * all.length, marginLeft: 72, marginRight: 8, marginTop: 40, marginBottom: 8,
    style: {...textStyle, fontSize: side < 20 ? "9px" : "12px"}, ariaLabel: "Overlap between clusters", padding: 0.06,
    x: {...names, axis: "top", label: "probability of cluster"}, y: {...names, label: "rows given to cluster"},
    color: {type: "sqrt", scheme: "Oranges", domain: [0, strongest], range: [0.05, 0.85]},
    marks: [
      Plot.cell(d3.cross(all, all.length > 64 ? [] : all), {x: "0", y: "1", fill: "#f5f6f8"}),
      Plot.cell(own, {...cell, fill: grey, title: sentence}),
      Plot.cell(data.leaks, {...cell, fill: "share", title: sentence}),
      side < 34 ? [] : [
        Plot.text(own, {...figure, fill: muted}),
        Plot.text(data.leaks, {...figure, fill: {value: (d) => (d.share > 0.6 * strongest ? "white" : ink), scale: null}}),
      ],
    ],
  }));
  byId("overlap-list").append(data.leaks.length === 0
    ? element("p", {}, "No two clusters overlap.")
    : element("div", {}, element("h3", {}, "The largest overlaps"), element("ul", {}, ...data.leaks.slice(0, 8).map((d) => element("li", {}, sentence(d))))));
}

if (data.evidence) {
  const {x, y, close, points} = data.evidence, at = {x: "x", y: "y"};
  const chosen = points.find((d) => d.chosen)?.x;
  const labels = (side) => Plot.text(points.filter((d) => Math.sign(d.x - chosen) === side), {...at, text: "label", dx: 12 * side, dy: -15, fill: ink});
  onWidth(byId("evidence-chart"), (width) => byId("evidence-chart").replaceChildren(chart({
    x, y, width: Math.min(width, 620), height: 320, titled: true, description: "Evidence for each number of clusters",
    marks: [
      Plot.rect([close], {y1: "0", y2: "1", fill: grey, fillOpacity: 0.7}),
      Plot.line(points, {...at, stroke: muted}),
      Plot.dot(points, {...at, r: 5.5, stroke: ink, fill: (d) => (d.chosen ? "#0072b2" : d.eligible ? muted : "white")}),
      [-1, 0, 1].map(labels),
    ],
  })));
}

tiles(byId("trace-charts"), data.traces, 6, "trace", (trace, width) => ({
  title: trace.axis.name, note: trace.note,
  plot: chart({
    x: data.draws, y: trace.axis, width, height: 160, description: `Trace of ${trace.axis.name}`,
    marks: [
      Plot.rect([trace.interval], {y1: "0", y2: "1", fill: grey, fillOpacity: 0.6}),
      trace.paths.map(unpack).map((path, chain) =>
        Plot.line(path, {x: (_, i) => (i + 0.5) / path.length, y: path, stroke: data.chainColours[chain], strokeWidth: path.length < 100 ? 1.3 : 0.7, strokeOpacity: 0.75})),
    ],
  }),
}));
