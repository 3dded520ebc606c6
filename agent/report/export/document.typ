// Sets the blocks of document.json. A string is shown as it is: never pass one to `eval`.
#let data = json("document.json")
#let (accent, soft, rule, tint) = (rgb("0f766e"), rgb("5a686b"), rgb("dde3e3"), rgb("f4f7f6"))
#let warn = rgb("b45309")

#set document(title: data.title)
#set text(
  font: ("Segoe UI", "Helvetica Neue", "Liberation Sans", "Libertinus Serif", data.cjk),
  size: 10pt,
  lang: data.language,
  fill: rgb("1b2426"),
)
#set par(leading: 0.7em, spacing: 1em)
#set page(
  paper: "a4",
  margin: (x: 2cm, y: 2.2cm),
  footer: context text(8pt, soft, grid(
    columns: (1fr, auto),
    data.title.clusters().slice(0, calc.min(90, data.title.clusters().len())).join(),
    counter(page).display("1 / 1", both: true),
  )),
)
#show heading.where(level: 1): set text(13pt, accent)
#show heading.where(level: 1): set block(above: 1.7em, below: 0.8em)
#show heading.where(level: 2): set text(10pt)
#show heading.where(level: 2): set block(above: 1.5em, below: 0.8em)
// A word that is wider than its place would run over its neighbour, or off the page.
#let breakable(longest, body) = {
  show regex("[!-~]{" + str(longest) + ",}"): word => word.text.clusters().join(sym.zws)
  body
}

#let labelled(name, body, colour: soft) = {
  block(sticky: true, below: 0.7em, text(colour, weight: "bold", name))
  body
}

#let paragraph(it) = {
  let body = it.runs.map(run => text(
    weight: if run.bold { "bold" } else { "regular" },
    style: if run.italic { "italic" } else { "normal" },
    run.text,
  )).join()
  if it.depth == 0 { par[#body] } else {
    block(spacing: 0.7em, pad(left: (it.depth - 1) * 1.4em, grid(columns: (1.4em, 1fr), it.marker, [#body])))
  }
}

#let band(it) = block(breakable: it.rows.len() > 12, above: 1.1em, below: 1.1em, breakable(23, {
  set text(it.size * 1pt)
  set par(leading: 0.5em)
  table(
    columns: it.widths.map(width => width * 1pt),
    align: it.numeric.map(numeric => if numeric { right } else { left }),
    stroke: (x: none, y: 0.5pt + rule),
    inset: (x: 4pt, y: 4pt),
    table.header(..it.header.map(name => table.cell(fill: tint, text(weight: "bold", name)))),
    ..it.rows.flatten().map(cell => table.cell(
      fill: if cell.fill != none { rgb(cell.fill) },
      breakable: false,
      text(
        weight: if cell.bold { "bold" } else { "regular" },
        ..if cell.color != none { (fill: rgb(cell.color)) },
        cell.text,
      ),
    )),
  )
}))

#block(below: 0.9em, text(20pt, weight: "bold", breakable(40, data.title)))
#block(below: 1.6em, text(9pt, soft, data.byline))

#for (place, it) in data.blocks.enumerate() {
  if it.kind == "appendix" { pagebreak(weak: true) }
  if it.kind in ("heading", "appendix") {
    heading(level: 1, it.text)
  } else if it.kind == "subheading" {
    heading(level: 2, it.text)
  } else if it.kind == "prose" {
    // A short finding goes to the next page with its chart or its doubts.
    let next = data.blocks.at(place + 1, default: (kind: "heading")).kind
    let leads = it.text.len() < 600 and next not in ("heading", "appendix")
    block(sticky: leads, breakable(60, it.paragraphs.map(paragraph).join()))
  } else if it.kind == "doubts" {
    block(width: 100%, inset: 9pt, radius: 3pt, fill: rgb("fff7e8"), stroke: 0.6pt + warn, text(
      9pt,
      labelled(it.text, breakable(60, list(..it.lines)), colour: warn),
    ))
  } else if it.kind == "list" {
    block(breakable: it.lines.len() > 5, text(8.5pt, soft, labelled(it.text, breakable(60, list(..it.lines)))))
  } else if it.kind == "picture" {
    block(image(it.file, width: it.width * 1pt, alt: it.text))
  } else if it.kind == "table" {
    it.bands.map(band).join()
    if it.text != "" { par(text(8pt, soft, it.text)) }
  } else if it.kind == "code" {
    show raw: set text(7pt, font: ("DejaVu Sans Mono", data.cjk))
    let code = raw(it.lines.join("\n", default: ""), block: true)
    block(text(8.5pt, labelled(it.text, block(width: 100%, inset: 7pt, fill: tint, breakable(100, code)))))
  }
}
