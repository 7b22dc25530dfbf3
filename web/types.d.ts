// What the page uses of the API's replies. /openapi.json describes them in full.

// biome-ignore lint/suspicious/noExplicitAny: a plan's values have whatever shape its tools give them
type Json = any;
type Child = Node | string | number | false | null | undefined | Child[];
type ElementOf<S extends string> = S extends `${infer Tag}.${string}`
  ? ElementOf<Tag>
  : S extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[S]
    : never;

/** Builds a screen from the rest of the address. The signal aborts when the user leaves. */
type View = (path: string[], signal: AbortSignal) => Child | Promise<Child>;

/** A list on a screen. */
interface Collection {
  node: HTMLElement;
  load(): Promise<void>;
  refresh(): Promise<void>;
}

interface Connection {
  name: string;
  kind: string;
  url: string;
  username?: string;
  header?: string;
  pin?: string;
}

interface Page<T> {
  items: T[];
  next: string;
}

interface User {
  name: string;
  role: "admin" | "member" | "viewer";
  timezone: string;
  effective_timezone: string;
  location: string;
  work_start: string;
  work_end: string;
  work_days: string[] | null;
  approve: boolean | "reads";
  has_password: boolean;
  max_running: number;
  daily_tokens: number;
}

interface Workspace {
  name: string;
  path: string;
  private: boolean;
  owner: string;
  members: string[] | null;
}

interface Conversation {
  id: string;
  title: string;
  updated: string;
  waiting: boolean;
}

interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  enum?: Json[];
  default?: Json;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

interface Tool {
  name: string;
  description: string;
  version: number;
  effect: Effect;
  input_schema: Schema;
  unavailable?: string;
}

type Effect = "pure" | "read" | "idempotent" | "once";

interface Plan {
  summary?: string;
  inputs?: Record<string, Schema>;
  steps: PlanStep[];
  result?: Json;
  schedule?: string;
}

interface PlanStep {
  id: string;
  title?: string;
  tool: string;
  args?: Record<string, Json>;
  if?: Json;
  for_each?: Json;
  max_items?: number;
  within?: string[];
  confirm?: boolean;
  on_error?: string;
}

/** How a step of a task stands. */
interface Step {
  id: string;
  title?: string;
  tool: string;
  status: string;
  attempts: number;
  error?: string;
  reason?: string;
  effect: Effect;
  after?: string[];
  stage: number;
  targets?: string[];
  computed?: boolean;
  irreversible?: string;
  denied?: string;
  asks?: string;
  items?: { total: number; done: number; failed: number };
  started?: string;
  ended?: string;
  retry_at?: string;
  may_have_happened?: boolean;
  replaced?: boolean;
  kept?: boolean;
}

interface Consequence {
  step: string;
  text: string;
}

interface Decision {
  id: string;
  task: string;
  goal: string;
  kind: "plan" | "permission" | "failure" | "unknown" | "question";
  step?: string;
  item?: number;
  choices: string[];
  reason?: string;
  question?: string;
  error?: string;
  tool?: string;
  args?: Record<string, Json>;
  stops?: { kind: string; message: string }[];
  plan: Plan;
  inputs?: Record<string, Json>;
  writes?: Consequence[];
  sends?: Consequence[];
  irreversible?: Consequence[];
  denied?: Consequence[];
  schedule?: { words: string; next: string[] };
}

interface Task {
  id: string;
  seq: number;
  goal: string;
  status: string;
  conversation: string;
  workspace: string;
  created: string;
  finished?: string;
  today?: string;
  attachments?: string[];
  inputs?: Record<string, Json>;
  priority: number;
  blocked_by?: string[];
  routine?: string;
  undoes?: string;
  claimable?: boolean;
  agent?: string;
  plan: Plan | null;
  plan_hash: string;
  revision?: number;
  replaces?: PlanStep[];
  steps: Step[];
  decisions: Decision[];
  answer?: string;
  answer_html?: string;
  error?: string;
  reason?: string;
  notes?: string[];
  changed: boolean;
  reasoned?: boolean;
  files?: { path: string; change: string }[];
  usage: { input_tokens: number; output_tokens: number };
}

interface TaskEvent {
  seq: number;
  task: string;
  type: string;
  time: string;
  step?: string;
  item?: number;
  turn?: number;
  call?: number;
  text?: string;
  tool?: string;
  args?: Record<string, Json>;
  status?: string;
  error?: string;
  kind?: string;
  choice?: string;
  delay_ms?: number;
  reply?: { calls?: unknown[] };
  request?: { conversation: string };
}

interface Routine {
  id: string;
  workspace: string;
  name: string;
  plan: Plan;
  inputs?: Record<string, Json>;
  schedule?: string;
  schedule_words?: string;
  timezone: string;
  next_run?: string;
  next_runs?: string[];
  paused?: string;
  failures?: number;
  last_error?: string;
}

/** A problem document's account of one bad value. Huma gives a location; a plan's has a step and a field. */
interface Fault {
  message: string;
  location?: string;
  step?: string;
  field?: string;
}

// Not in TypeScript's library, and missing in some browsers.
declare var trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;
