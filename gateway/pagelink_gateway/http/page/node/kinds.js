// A channel's `kind`, as the API numbers them.

export const NUMBER = 0, BOOLEAN = 1, TEXT = 2, CHOICE = 3, TOTAL = 4, EVENT = 5;
