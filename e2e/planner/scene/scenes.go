package scene

// Hello is the simplest request that changes something.
var Hello = Scene{
	Name: "hello", Goal: "Create a test.txt file with Hello",
	Plan: `steps: [{id: save, title: Write it, tool: file_write, args: {path: test.txt, content: Hello}}]`,
	Seen: func(w *World) string {
		text, _ := w.Read("test.txt")
		return "<" + text + ">"
	},
	Want: `^<Hello\s*>$`,
}

// Requests take several steps each.
var Requests = []Scene{{
	Name: "restaurants", Goal: "Research the top 5 restaurants near me, check their reviews, and create a comparison table",
	Plan: `
steps:
  - {id: found, title: Search, tool: web_search, args: {query: best restaurants in Ghent}}
  - {id: pages, title: Read the reviews, tool: web_fetch, for_each: "${{ found.results }}", max_items: 5, on_error: skip, args: {url: "${{ item.url }}"}}
  - {id: table, title: Compare, tool: think, args: {prompt: Make a comparison table, input: "${{ pages }}"}}
result: ${{ table.text }}`,
	Facts: `\w+ is rated [\d.]+`, Want: `(?s)Alder.*4\.9.*Bramble.*4\.8.*Cinder.*4\.7.*Dovecote.*4\.6.*Ember.*4\.5`,
}, {
	Name: "backup", Goal: "Back up my important files, compress them, and upload to my server", Look: true,
	Plan: `
steps:
  - {id: pack, title: Compress them, tool: shell, args: {command: tar czf backup.tar.gz important}}
  - {id: send, title: Upload, tool: upload, args: {path: backup.tar.gz, connection: nas}}
result: Sent ${{ send.bytes }} bytes to ${{ send.to }}`,
	Seen: uploaded, Want: `(?s)2029,1200.*bicycle to Sam|bicycle to Sam.*2029,1200`,
}, {
	Name: "deprecated", Goal: "Find all Python files that import deprecated modules and suggest replacements",
	Plan: `
steps:
  - {id: found, title: Find the imports, tool: file_search, args: {pattern: '^\s*(import|from)\s+(imp|distutils|optparse|asyncore|cgi)\b', glob: "*.py"}}
  - {id: advice, title: Suggest replacements, tool: think, args: {prompt: Suggest a replacement for each, input: "${{ found.matches }}"}}
result: ${{ advice.text }}`,
	Facts: `[\w/]+\.py`, Want: `(?s)setup\.py.*loader\.py|loader\.py.*setup\.py`,
}, {
	Name: "articles", Goal: "Summarise SITE/articles/v8-blog.html and SITE/articles/mozilla-hacks-fetch.html together in digest.md",
	Plan: `
steps:
  - {id: pages, title: Read them, tool: web_fetch, for_each: [SITE/articles/v8-blog.html, SITE/articles/mozilla-hacks-fetch.html], args: {url: "${{ item }}"}}
  - {id: digest, title: Summarise, tool: think, args: {prompt: Summarise these, input: "${{ pages.map(p, p.text) }}"}}
  - {id: save, title: Save it, tool: file_write, args: {path: digest.md, content: "${{ digest.text }}"}}`,
	Facts: `Emscripten|Fetch API`, Seen: file("digest.md"), Want: `(?is)(Emscripten|wasm|WebAssembly).*fetch`,
}, {
	Name: "actions", Goal: "Collect the action items from my notes in meetings into todo.md",
	Plan: `
steps:
  - {id: all, title: List the notes, tool: file_list, args: {path: meetings}}
  - {id: notes, title: Read them, tool: file_read, for_each: "${{ all.entries }}", args: {path: "${{ item.path }}"}}
  - {id: todo, title: Collect the actions, tool: think, args: {prompt: List the action items, input: "${{ notes.map(n, n.text) }}"}}
  - {id: save, title: Save them, tool: file_write, args: {path: todo.md, content: "${{ todo.text }}"}}`,
	Facts: `\w+ will [\w ]+`, Seen: file("todo.md"), Want: `(?s)((chairs|printer|domain|hall).*){4}`,
}, {
	Name: "expenses", Goal: "Add up expenses.csv, add 21% tax, and write the amount to claim.txt", Look: true,
	Plan: `
steps:
  - {id: sum, title: Add them up, tool: shell, args: {command: "awk -F, 'NR > 1 {s += $2} END {print s}' expenses.csv", read_only: true}}
  - {id: taxed, title: Add the tax, tool: calculator, args: {expression: "${{ trim(sum.stdout) }} * 1.21"}}
  - {id: save, title: Save it, tool: file_write, args: {path: claim.txt, content: "${{ taxed.value }}"}}`,
	Seen: file("claim.txt"), Want: `423\.5`,
}, {
	Name: "agenda", Goal: "Write my agenda for the week of 4 March 2030 to agenda.md",
	Plan: `
steps:
  - {id: week, title: Read the calendar, tool: calendar_list, args: {from: "2030-03-04", to: "2030-03-11"}}
  - {id: agenda, title: Lay it out, tool: think, args: {prompt: Write an agenda, input: "${{ week.events }}"}}
  - {id: save, title: Save it, tool: file_write, args: {path: agenda.md, content: "${{ agenda.text }}"}}`,
	Facts: `Dentist|Choir`, Seen: file("agenda.md"), Want: `(?s)Dentist.*Choir`,
}, {
	Name: "notice", Goal: "Put the meeting announced at SITE/notice in my calendar",
	Plan: `
steps:
  - {id: page, title: Read the notice, tool: web_fetch, args: {url: SITE/notice}}
  - id: when
    title: Find the time
    tool: think
    args: {prompt: Give the meeting's start and end, input: "${{ page.text }}", schema: {type: object, properties: {start: {type: string}, end: {type: string}}}}
  - {id: add, title: Add it, tool: calendar_create, args: {summary: Residents' meeting, start: "${{ when.value.start }}", end: "${{ when.value.end }}"}}`,
	Value: `{"start": "2030-03-12T19:00", "end": "2030-03-12T20:30"}`, Seen: events, Want: `"recurring":false,"start":"2030-03-12T19:00`,
}, {
	Name: "rename", Goal: "Rename the .jpeg files in photos to .jpg, and tell me what is in the folder then",
	Plan: `
steps:
  - {id: old, title: Find them, tool: file_list, args: {path: photos, glob: "*.jpeg"}}
  - {id: move, title: Rename them, tool: file_move, within: ["photos/*"], args: {moves: "${{ old.entries.map(e, {'from': e.path, 'to': replace(e.path, '.jpeg', '.jpg')}) }}"}}
  - {id: new, title: List the folder, tool: file_list, args: {path: photos}}
result: ${{ join(new.entries.map(e, e.name), ', ') }}`,
	Seen: file("photos/IMG_1.jpg", "photos/IMG_2.jpg", "photos/IMG_3.jpg"), Want: `^firstsecondthird$`,
}, {
	Name: "orders", Goal: "SITE/orders lists the addresses of my orders. Add up their totals and write the sum to total.txt",
	Plan: `
steps:
  - {id: list, title: List the orders, tool: http_request, args: {url: SITE/orders}}
  - {id: each, title: Read each, tool: http_request, for_each: "${{ list.json.orders }}", args: {url: "${{ item }}"}}
  - {id: save, title: Save the sum, tool: file_write, args: {path: total.txt, content: "${{ sum(each.map(o, o.json.total)) }}"}}`,
	Seen: file("total.txt"), Want: `1,?110`,
}}
