/**
 * Reads an event stream, in the batches in which it arrives. A keep-alive is an empty batch.
 * EventSource cannot do this: it hides the status and keep-alives, and drops types that nobody named.
 * @param {Response} response
 * @returns {AsyncGenerator<{id?: string, data?: string}[]>}
 */
export async function* batches(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  try {
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const blocks = (rest + chunk.value).split("\n\n");
      rest = blocks.pop() ?? "";
      yield blocks.map((block) => ({
        id: /(?:^|\n)id: ?([^\n]*)/.exec(block)?.[1],
        data: /(?:^|\n)data: ?([^\n]*)/.exec(block)?.[1],
      }));
    }
  } finally {
    reader.cancel().catch(() => {}); // it has failed already, and the caller has that error
  }
}
