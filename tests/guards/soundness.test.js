// Holds the shell reader to bash itself. The only program in these scripts is `mark`, which prints a word.
import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readScript } from '../../dist/policies/guards/shell.js';

const FORMS =
  String.raw`@ ¦ : $(@) ¦ : "$(@)" ¦ : ´@´ ¦ : "´@´" ¦ : §{x:-$(@)} ¦ : "§{x:-"$(@)"}" ¦ : "§{x:-'$(@)'}" ¦ : §{PWD/a/$(@)}
¦ : §{PWD#$(@)} ¦ : §{PWD:$(@)0} ¦ : §{a[$(@)0]} ¦ a[$(@)0]=1 ¦ a=(1 $(@)) ¦ a=([$(@)0]=1) ¦ export a=$(@) ¦ : $(($(@)+1)) ¦ : $[$(@)+1]
¦ (($(@)+1)) ¦ for ((i=$(@)0;i<1;i++)); do :; done ¦ [[ a == $(@) ]] ¦ [[ a =~ ($(@)) ]] ¦ [[ a == +($(@)) ]] ¦ : {a,$(@)} ¦ : [$(@)]
¦ case $(@) in *) ;; esac ¦ case a in $(@)) ;; esac ¦ : $(case a in a) @;; esac) ¦ : <<<$(@) ¦ : <<E⏎$(@)⏎E⏎: ¦ : <<-E⏎	´@´⏎	E⏎:
¦ : <<E⏎'$(@)'⏎E⏎: ¦ : <<E⏎E\⏎⏎@⏎E⏎: ¦ : <<'E'⏎x\⏎E⏎@ ¦ : <<A <<B⏎A⏎$(@)⏎B⏎: ¦ : <<E; @⏎E⏎: ¦ : a#b; @ ¦ : $#; @ ¦ : # \⏎@ ¦ : \'; @; : \'
¦ : $'\''; @ ¦ : "\\"; @ ¦ : $"$(@)" ¦ : $\⏎(@) ¦ : "$\⏎(@)" ¦ : &\⏎& @ ¦ ! @ ¦ time @ ¦ time -p ! @ ¦ f() { @; }; f ¦ function f { @; }; f ¦ : $( (@) ) ¦ : $((@) )
¦ ((@) ) ¦ 2>/dev/null @ ¦ a=1 @ ¦ a=$(@) : ¦ : 2>/dev/null$(@) ¦ until @; do :; done ¦ : $(: # )⏎@) ¦ : §{x:-\}}; @ ¦ eval '@' ¦ builtin eval "@" ¦ trap '@' EXIT`
    .split('¦')
    .map((form) => form.trim().replaceAll('⏎', '\n').replaceAll('´', '`').replaceAll('§', '$'));

const options = {
  cwd: tmpdir(),
  env: {},
  encoding: 'utf8',
  stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  timeout: 2000,
};
const bashMarks = (source) =>
  spawnSync('/bin/bash', ['--norc', '-c', `mark() { echo ran >&3; }\n${source}`], options).output[3] !== '';

function isNoticed(source) {
  const { runs, doubts } = readScript(source, { cwd: '/', workspace: '/', userHome: '/' });
  return doubts.length > 0 || runs.some(({ name }) => name === 'mark');
}

test('whatever bash runs, the reader sees or doubts', () => {
  const nestable = FORMS.filter((form) => !/until|^f/.test(form));
  const pairs = fc.sample(fc.tuple(fc.constantFrom(...nestable), fc.constantFrom(...nestable)), {
    seed: 6,
    numRuns: 300,
  });
  const sources = [...FORMS, ...pairs.map(([outer, inner]) => outer.replace('@', () => inner))].map((form) =>
    form.replace('@', 'mark'),
  );
  const ran = sources.filter(bashMarks);
  expect(ran.length).toBeGreaterThan(sources.length / 2);
  expect(ran.filter((source) => !isNoticed(source))).toEqual([]);
});
