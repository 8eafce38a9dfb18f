interface Limits {
  /** The run fails above this. */
  must?: number;
  aim?: number;
}

export interface Figure extends Limits {
  name: string;
  value: number;
  unit: '×' | 'MB' | 'ms' | '';
  /** What the value was worked out from. */
  basis?: string;
}

export function ratio(name: string, ms: number, baseMs: number, limits: Limits = {}): Figure {
  return { name, value: ms / baseMs, unit: '×', basis: `${ms.toFixed(1)} / ${baseMs.toFixed(1)} ms`, ...limits };
}

export const fails = ({ value, must }: Figure): boolean => must !== undefined && !(value <= must);

const DECIMALS = { '×': 2, MB: 1, ms: 0, '': 0 };

export function formatFigure(figure: Figure): string {
  const { name, value, unit, must, aim, basis = '' } = figure;
  const limit = (word: string, most?: number) =>
    (most === undefined ? '' : `${value <= most ? '✔' : '✖'} ${word} ${most}`).padEnd(11);
  const shown = `${value.toFixed(DECIMALS[unit]).padStart(6)} ${unit.padEnd(2)}`;
  return `  ${name.padEnd(56)}${shown}  ${limit('must', must)} ${limit('aim', aim)} ${basis}`.trimEnd();
}
