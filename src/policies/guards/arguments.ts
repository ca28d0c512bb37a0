/** Reads arguments as getopt does, so that `-rf`, `-f -r` and `--recursive` need no rule each. */

export interface Arguments {
  /** Takes `-r` or `--recursive`. A long flag may have been shortened, as getopt and git allow. */
  has(...flags: string[]): boolean;
  value(...flags: string[]): string | undefined;
  operands: string[];
}

/**
 * `valued` lists the flags that take a value, with spaces between. With `stopAtOperand`, everything from the first
 * operand on is left alone, as a program does that runs another.
 */
export function readArguments(args: string[], valued = '', stopAtOperand = false): Arguments {
  const takesValue = valued.split(' ');
  const flags = new Map<string, string | undefined>();
  let operands: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as string;
    const isFlag = /^-./.test(arg);
    if (arg === '--' || (stopAtOperand && !isFlag)) {
      operands = operands.concat(args.slice(isFlag ? at + 1 : at));
      break;
    }
    if (!isFlag) operands.push(arg);
    else if (arg.startsWith('--')) {
      const [name = '', ...value] = arg.split('=');
      flags.set(name, value.length === 0 && takesValue.includes(name) ? args[++at] : value.join('='));
    } else {
      for (let letter = 1; letter < arg.length; letter++) {
        const name = `-${arg[letter]}`;
        const isValued = takesValue.includes(name);
        flags.set(name, isValued ? arg.slice(letter + 1) || args[++at] : undefined);
        if (isValued) break;
      }
    }
  }
  const given = [...flags.keys()];
  return {
    operands,
    has: (...names) => names.some((name) => given.some((flag) => name.startsWith(flag))),
    value: (...names) => names.map((name) => flags.get(name)).find((value) => value !== undefined),
  };
}
