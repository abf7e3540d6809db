// Numbers as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const number = (value) => (Math.abs(value) < 10 ? tenths : whole).format(value);
export const percent = (share) => `${whole.format(100 * share)}%`;
export const count = (value, noun) => `${number(value)} ${noun}${number(value) === "1" ? "" : "s"}`;
