// Choosing the model, on the first visit and in Settings.

import { get, post, request } from "../core/api.js";
import { button, failure, fold, toast } from "../core/controls.js";
import { el, fill, h } from "../core/dom.js";
import { field, nodes, submittable, valuesOf, withValues } from "../core/form.js";
import { clip } from "../core/format.js";
import { loadSession } from "../core/session.js";
import { section } from "../screens/layout.js";

/** @type {Record<string, {name: string, url?: string, example?: string}>} */
const providers = {
  ollama: { name: "Ollama", url: "http://127.0.0.1:11434", example: "qwen3:8b" },
  compatible: { name: "Any chat-completions server", url: "http://127.0.0.1:8080/v1" },
  anthropic: { name: "Anthropic" },
  deepseek: { name: "DeepSeek" },
  gemini: { name: "Gemini" },
  openai: { name: "OpenAI" },
  openrouter: { name: "OpenRouter" },
};

/** @type {View} */
export default async function modelSettings() {
  return section(
    "Model",
    "It plans and answers for everyone here, and sees what their tasks read.",
    null,
    await modelForm(() => {}),
  );
}

/** @param {() => void} onSaved */
export async function modelForm(onSaved) {
  const settings = await get("/api/settings");
  const [was, ...rest] = settings.model ? settings.model.split("/") : ["ollama"];
  /** @type {[string, string][]} */
  const options = settings.providers.map((/** @type {string} */ id) => [id, providers[id]?.name ?? id]);
  /** @type {import("../core/form.js").FieldSpec[]} */
  const specs = [
    { name: "provider", label: "Provider", options, value: was },
    { name: "model", label: "Model", value: rest.join("/"), required: true },
    { name: "model_url", label: "Address", value: settings.model_url },
    { name: "model_key", label: "Key", type: "password", autocomplete: "new-password" },
    {
      name: "planner_model",
      label: "Model for planning",
      value: settings.planner_model,
      hint: "Written as provider/name. Empty uses the same one.",
    },
    {
      name: "model_context",
      label: "Context window",
      type: "number",
      value: settings.model_context || "",
      hint: "In tokens. Empty uses the provider’s.",
    },
    {
      name: "model_structured",
      label: "This model cannot call tools, so ask it for structured output",
      type: "checkbox",
      value: settings.model_structured,
    },
  ];
  const inputs = specs.map((spec) => field({ ...spec, disabled: settings.fixed }));
  const [provider, model, address, key, ...more] = inputs;

  function suggest() {
    const { url, example } = providers[provider.read()] ?? {};
    const kept = settings.has_key && provider.read() === was;
    model.input.setAttribute("placeholder", example ?? "Its name at the provider");
    address.input.setAttribute("placeholder", url ?? "The provider’s own");
    key.input.setAttribute("placeholder", kept ? "Saved. Type to replace it" : url ? "If the server needs one" : "");
  }
  provider.input.addEventListener("change", () => {
    // Neither an address nor a key that was meant for one provider goes to another.
    address.input.value = key.input.value = "";
    suggest();
  });
  suggest();

  const verdict = el("div", { role: "status" });
  function body() {
    const { provider, model, model_key, ...others } = valuesOf(inputs);
    return { ...others, model: `${provider}/${model}`, model_key: model_key || undefined };
  }
  async function test() {
    fill(verdict, h("p.notice", "Asking the model. One that must load first can take a minute…"));
    const { ok, reply, error } = await post("/api/settings/test", body()).catch((/** @type {Error} */ e) => ({
      error: e.message,
    }));
    fill(verdict, ok ? h("p.notice.good", `The model answered: ${clip(reply ?? "", 200)}`) : failure(error));
    return ok;
  }
  async function save() {
    if (!(await test())) return;
    await request("PUT", "/api/settings", body());
    await loadSession();
    toast("The model works, and is saved");
    onSaved();
  }

  const content = [
    h("div.pairs", nodes([provider, model, address, key])),
    fold("More options", () => h("div.form", nodes(more))),
    verdict,
  ];
  if (!settings.fixed) return submittable(content, "Test and save", () => withValues(inputs, save));
  const note = h("p.notice", "The model is set by a flag, a variable or the configuration file. Change it there.");
  return h("div.form", note, content, h("div.actions", button("Test", test)));
}
