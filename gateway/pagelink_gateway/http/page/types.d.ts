// What the page reads of the HTTP API. Only the type check uses it.

export interface Reading {
  time: string;
  earliest: string | null;
  values: Record<string, unknown>;
  units: Record<string, string>;
  problem: string | null;
}

export interface Channel {
  name: string;
  unit: string;
  kind: number;
  writable: boolean;
  exponent: number;
  minimum: number;
  maximum: number;
  options: string[];
}

export interface Key {
  key_bits: number;
  tag_length: number;
  one_way: boolean;
  heard: boolean;
}

export interface NodeDetail {
  keys: Key[];
  forward_secret: boolean;
  name: string;
  note: string;
  node_id: string;
  channels: Channel[];
  fields: Channel[];
  controls: Channel[];
  command_type: string | null;
}

export interface Command {
  id: number;
  state: string;
  detail: string;
}

export interface Firmware {
  version: string;
  board: string;
  reset_cause: string | null;
  updatable: boolean;
  why_not: string;
}

export interface Progress {
  version: string;
  state: string;
  bytes_done: number;
  bytes_total: number;
  seconds_left: number | null;
  code: string;
  reason: string;
}

export interface NodeUpdate extends Progress {
  node: string;
  node_id: string;
}

export interface Update extends Progress {
  id: number;
  board: string;
  ended: string | null;
  states: Record<string, number>;
  nodes: NodeUpdate[];
}

export interface Schema {
  descriptors: string;
  reading_type: string;
  command_type: string | null;
}

export interface NodeStatus {
  name: string;
  node_id: string;
  note: string;
  attention: string[];
  one_way: boolean;
  gateway: string | null;
  rssi_dbm: number | null;
  snr_db: number | null;
  state: string;
  last_heard: string | null;
  link: string | null;
  frames: number;
  missed: number;
  readings: number;
  lost: number;
  lost_is_exact: boolean;
  reboots: number;
  drops: Record<string, number>;
  warnings: string[];
  last_reading: Reading | null;
  firmware: Firmware | null;
  update: NodeUpdate | null;
}

export interface Fleet {
  now: string;
  matching: number;
  total: number;
  needing_attention: number;
  nodes: NodeStatus[];
  states: Record<string, number>;
  drops: {link: string; reason: string; count: number; last_time: string; last_node_id: string | null}[];
  gateways: {name: string; last_seen: string; links: {url: string; up: boolean; detail: string}[]}[];
  unpublished: Record<string, number>;
  store: {bytes: number; readings: number; bytes_per_day: number | null} | null;
}

export type Role = "read" | "operate" | "admin";

export interface Who {
  name: string;
  role: Role;
}

export interface Token extends Who {
  created: string;
  created_by: string;
}

export interface AuditEntry {
  position: number;
  time: string;
  actor: string;
  action: string;
  node: string | null;
  detail: string;
}

export interface Push {
  now: string;
  store_error: string | null;
  /** The ids of the nodes that changed, or null if any may have. */
  nodes: string[] | null;
  updates: boolean;
}

/** Fills the container, and returns a function that ends all that it started. */
export type View = (container: HTMLElement, subject: string) => () => void;
