/**
 * Subject matching at compile time. `S` maps subjects and patterns to payload types. A token may be a placeholder,
 * as in `turn.${number}.ended`. With `Record<string, unknown>` as `S`, every subject is allowed.
 */
declare const call: unique symbol;

/** Marks a subject that is asked with a `Request` and answered with a `Reply`. */
export interface Call<Request, Reply> {
  readonly [call]: { request: Request; reply: Reply };
}

type Tokens<Subject> = Subject extends `${infer Head}.${infer Rest}` ? [Head, ...Tokens<Rest>] : [Subject];

type TokensOverlap<A, B> = A extends '*' | B ? true : B extends '*' | A ? true : false;

/** Whether some subject matches both lists of tokens. */
type Overlap<A, B> = [A, B] extends [[infer HeadA, ...infer RestA], [infer HeadB, ...infer RestB]]
  ? HeadA extends '>'
    ? true
    : HeadB extends '>'
      ? true
      : TokensOverlap<HeadA, HeadB> extends true
        ? Overlap<RestA, RestB>
        : false
  : [A, B] extends [[], []]
    ? true
    : false;

type MatchingKeys<Key, Pattern> = Pattern extends unknown
  ? Key extends string
    ? string extends Key
      ? Key
      : Overlap<Tokens<Pattern>, Tokens<Key>> extends true
        ? Key
        : never
    : never
  : never;

type Entries<S, Pattern> = S[MatchingKeys<keyof S, Pattern> & keyof S];

type Carried<Entry> = Entry extends Call<infer Request, unknown> ? Request : Entry;

type CallPart<Entry, Part extends 'request' | 'reply'> = unknown extends Entry
  ? Entry
  : Entry extends Call<unknown, unknown>
    ? Entry[typeof call][Part]
    : never;

/** What a subscriber to the pattern may receive: the union over every key that it can match. */
export type PayloadOf<S, Pattern extends string> = Carried<Entries<S, Pattern>>;
export type RequestOf<S, Pattern extends string> = CallPart<Entries<S, Pattern>, 'request'>;
export type ReplyOf<S, Pattern extends string> = CallPart<Entries<S, Pattern>, 'reply'>;

type Undeclared<S, Pattern> = Pattern extends unknown
  ? [MatchingKeys<keyof S, Pattern>] extends [never]
    ? Pattern
    : never
  : never;

type Wildcard = '*' | '>';
type Wildcarded = Wildcard | `${Wildcard}.${string}` | `${string}.${Wildcard}` | `${string}.*.${string}`;

// Each check is intersected with its argument's type: `unknown` lets it pass, and an object names the fault.
type Unless<Faulty, Fault extends string> = [Faulty] extends [never] ? unknown : { [_ in Fault]: Faulty };

export type Declared<S, Pattern> = Unless<Undeclared<S, Pattern>, 'matches no declared subject'>;
export type Literal<Subject> = Unless<Extract<Subject, Wildcarded>, 'holds a wildcard'>;
export type Callable<S, Pattern extends string> = Unless<
  [RequestOf<S, Pattern>] extends [never] ? Pattern : never,
  'is not declared as a Call'
>;
