// The types of what the server sends. Only the type checker reads this file.

/** A number that keeps its digits. */
export interface RawNumber {
  readonly rawJSON: string;
}
export type Json = null | boolean | number | string | RawNumber | Json[] | { [key: string]: Json };

export interface Status {
  session: number;
  name: string | null;
  tick: number;
  paused: boolean;
  frozen: boolean;
  entities: number;
  history: {
    recording: boolean;
    first: number | null;
    last: number | null;
    bytes: number;
    budget: number;
    micros: number;
    problem: string | null;
    gap: string | null;
    uncounted: string[];
  };
}

export interface Type {
  name: string;
  path: string;
  fields: string[];
  size: number;
  editable: boolean;
  transient: boolean;
}

export interface Row {
  entity: string;
  name: string | null;
  components: string[];
  has_children: boolean;
}

/** A value: `json`, or else `debug` and `why`. */
export interface Typed {
  name: string;
  path: string;
  json?: string;
  debug?: string;
  why?: string;
}

export interface Neighbour {
  entity: string;
  name: string | null;
  link: Typed;
}

export interface System {
  name: string;
  is_condition: boolean;
  condition: string | null;
  reads: string[];
  writes: string[];
  matches: { query: string | null; count: number; exact: boolean }[];
  runs: number;
  total_micros: number;
  longest_micros: number;
  version: string | null;
}

export interface Point {
  tick: number;
  value: Json;
  changes: { by: string; value: Json }[];
  suspects: string[];
}

/** The result of each method that the page reads. */
export interface Results {
  "inspect.status": Status;
  "inspect.types": { components: Type[]; resources: Type[]; relations: Type[]; uncloneable: string[] };
  "inspect.entities": { rows: Row[]; next: number | null };
  "inspect.entity": {
    name: string | null;
    components: Typed[];
    targets: Neighbour[];
    sources: Neighbour[];
    more_links: boolean;
  };
  "inspect.resources": Typed[];
  "inspect.systems": { name: string; systems: System[] }[];
  "inspect.explain": { schedule: string; system: string; query: string | null; mismatch: string | null }[];
  "inspect.tables": {
    bytes: number;
    count: number;
    tables: { components: string[]; sparse: boolean; entities: number; capacity: number; bytes: number }[];
  };
  "inspect.map": {
    points: [entity: string, x: number, y: number, table: number][];
    tables: string[][];
    total: number;
    stride: number;
    next: number | null;
  };
  "inspect.timeline": Point[];
  "inspect.sql": { columns: string[]; rows: Json[][]; truncated: boolean };
  "inspect.sql_tables": { name: string; columns: string[]; sample: string | null }[];
  "world.spawn_entity": { entity: number | RawNumber };
}

export type Result<M> = M extends keyof Results ? Results[M] : null;

declare global {
  interface JSON {
    rawJSON(text: string): RawNumber;
    isRawJSON(value: unknown): value is RawNumber;
    parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  }
}
