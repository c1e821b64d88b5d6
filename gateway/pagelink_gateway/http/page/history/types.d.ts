// A node's history, as the API gives it and as the plots use it. Times are seconds since 1970 unless they are text.

export interface Series {
  name: string;
  unit: string;
  kind: number;
  options: string[];
  time: number[];
  least: (number | null)[];
  mean: (number | null)[];
  most: (number | null)[];
  count: number[];
}

export interface History {
  since: string;
  until: string;
  first: string | null;
  step_s: number;
  series: Series[];
  partial: boolean;
  undated: number;
  undecoded: number;
  more_series: boolean;
}

export interface Span {
  since: number;
  until: number;
}

/** What was asked for: a span that stands still, or one that ends now. A `last` of Infinity is all that there is. */
export type Range = Span | {last: number};

/** All that one plot shows. */
export interface Plot extends Span {
  series: Series;
  /** The seconds that each row stands for, from its time on. It is 0 for single readings. */
  step: number;
  isEarlier: boolean;
}

/** What a plot can ask of the history as a whole, whose plots all show the same span. */
export interface Steering {
  point(time: number | null): void;
  say(text: string): void;
  /** While a finger or a button is down, fresh data must not move the plot under it. */
  hold(isHeld: boolean): void;
  preview(span: Span): void;
  go(span: Span): void;
  zoom(factor: number, around: number | null): void;
  pan(share: number): void;
  back(): void;
}
