export interface Option {
  /** `-x` or `--name`, as it was typed. */
  name: string;
  value?: string | undefined;
}

export interface OptionGrammar {
  /** The options that take a value, as in `-m --message`. */
  valued?: string;
  /** The letters whose value is optional, and so can only be attached: `-uno`. */
  attached?: string;
  /** Whether the first operand ends the options, as it does for a program that runs another. */
  stopsAtOperand?: boolean;
}

/** Splits arguments as getopt and git do: bundled letters, attached values, shortened names and `--`. */
export function readOptions(
  args: readonly string[],
  { valued = '', attached = '', stopsAtOperand }: OptionGrammar = {},
) {
  const valuedNames = valued.split(' ');
  const options: Option[] = [];
  const operands: string[] = [];
  const words = args.values();
  for (const word of words) {
    if (word === '--') break;
    if (!word.startsWith('-') || word === '-') {
      operands.push(word);
      if (stopsAtOperand) break;
    } else if (word.startsWith('--')) {
      const [name, value] = splitAssignment(word);
      const takesNext = value === undefined && valuedNames.some((full) => full.startsWith(name));
      options.push({ name, value: takesNext ? words.next().value : value });
    } else {
      for (let index = 1; index < word.length; index++) {
        const name = `-${word[index]}`;
        const takesValue = valuedNames.includes(name);
        if (takesValue || attached.includes(word.charAt(index))) {
          options.push({ name, value: word.slice(index + 1) || (takesValue ? words.next().value : undefined) });
          break;
        }
        options.push({ name });
      }
    }
  }
  return { options, operands: [...operands, ...words] };
}

export const hasOption = (options: readonly Option[], ...names: string[]): boolean =>
  options.some(({ name }) => names.includes(name));

export const optionValues = (options: readonly Option[], ...names: string[]): string[] =>
  options.flatMap(({ name, value }) => (names.includes(name) && value !== undefined ? value : []));

export function splitAssignment(word: string): [name: string, value: string | undefined] {
  const sign = word.indexOf('=');
  return sign < 0 ? [word, undefined] : [word.slice(0, sign), word.slice(sign + 1)];
}
