// Plans that run with the real tools, and need no model or internet.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: that is how a plan writes a reference

/** @type {{goal: string, shows: string, plan: Plan}[]} */
export const examples = [
  {
    goal: "Split a dinner bill",
    shows: "Works it out and saves a note, which you can undo",
    plan: {
      summary: "Split a bill of 186.40, with a 12% tip, between four",
      steps: [
        { id: "total", title: "Add the tip", tool: "calculator", args: { expression: "round(186.40 * 1.12, 2)" } },
        { id: "share", title: "Divide by four", tool: "calculator", args: { expression: "round(${{ total.value }} / 4, 2)" } },
        {
          id: "note",
          title: "Save a note",
          tool: "file_write",
          args: { path: "examples/dinner.md", content: "# Dinner\n\nWith tip: ${{ total.value }}\nEach: ${{ share.value }}\n" },
        },
      ],
      result: "With the tip it comes to ${{ total.value }}, so each of you pays **${{ share.value }}**.",
    },
  },
  {
    goal: "Book an hour to focus",
    shows: "Finds a gap in your calendar and fills it",
    plan: {
      summary: "Book the first free hour after today",
      steps: [
        {
          id: "free",
          title: "Find a free hour",
          tool: "calendar_free",
          args: { from: "${{ addDays(today, 1) }}", to: "${{ addDays(today, 15) }}", duration: "1h" },
        },
        {
          id: "booked",
          title: "Book it",
          tool: "calendar_create",
          args: { summary: "Focus time", start: "${{ free.slots[0].start }}", end: "${{ free.slots[0].end }}" },
        },
      ],
      result: "Your hour is on **${{ weekday(booked.start) }} at ${{ clock(booked.start) }}**.",
    },
  },
  {
    goal: "Take stock",
    shows: "Reads your files and your week side by side",
    plan: {
      summary: "Count what is in your workspace and in your week",
      steps: [
        { id: "files", title: "Look in the workspace", tool: "file_list" },
        {
          id: "week",
          title: "Look at the next seven days",
          tool: "calendar_list",
          args: { from: "${{ today }}", to: "${{ addDays(today, 7) }}" },
        },
      ],
      result:
        "| What | How many |\n|---|--:|\n| Files and folders | ${{ size(files.entries) }} |\n| Events in the next seven days | ${{ size(week.events) }} |",
    },
  },
];
