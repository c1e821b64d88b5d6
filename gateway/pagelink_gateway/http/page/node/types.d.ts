// What only a node's view reads of the HTTP API.
import type {Command, NodeDetail, Reading} from "../types.js";

export interface FullNode extends NodeDetail {
  key_created: string | null;
  rotation: string | null;
}

export interface FullReading extends Reading {
  position: number;
}

export interface FullCommand extends Command {
  values: Record<string, unknown>;
  created: string;
  expires: string;
  token: string | null;
  sent_by: string;
}

/** What a command asks for. */
export type Content = {values: Record<string, unknown>} | {raw: string};
