// What the page reads of the HTTP API, and the elements of index.html. Only the type check uses it.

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

export interface NodeDetail {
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
  one_way: boolean;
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

export interface Overview {
  nodes: NodeStatus[];
  states: Record<string, number>;
  drops: {link: string; reason: string; count: number}[];
  gateways: {name: string; links: {url: string; up: boolean; detail: string}[]}[];
  unpublished: Record<string, number>;
}

/** Milliseconds, the value, and whether an unknown value came before. */
export type Point = [number, number | boolean, boolean];

export interface Elements extends Record<string, HTMLElement> {
  token: HTMLInputElement;
  filter: HTMLInputElement;
  nodes: HTMLTableSectionElement;
  channel: HTMLSelectElement;
  value: HTMLInputElement;
  result: HTMLOutputElement;
  release: HTMLInputElement;
  "update-result": HTMLOutputElement;
}
