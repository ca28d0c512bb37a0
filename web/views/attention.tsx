/** What needs a person, above every view: degraded parts, and requests that wait for an answer. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalView } from '../../src/actors/approvals.js';
import { revealed } from '../../src/policies/revealed.js';
import { linkTo, type System, usePost } from '../hooks.js';
import { Fault, State } from '../parts.js';

export const Attention = ({ system }: { system: System }): VNode => (
  <section class="attention" aria-label="Needs attention" aria-live="polite">
    {system.degraded.map(({ part, topic, cause, resetsAt }) => (
      <details key={part} class="bad">
        <summary>
          <b>{topic ?? part} is degraded.</b> {cause.split('\n', 1)}
          {resetsAt && ` It resets at ${new Date(resetsAt).toLocaleString()}.`}
        </summary>
        <pre>{cause}</pre>
      </details>
    ))}
    {system.approvals.map((approval) => (
      <Approval key={approval.id} {...approval} />
    ))}
  </section>
);

function Approval({ id, topic, tool, summary, reason, questions, offersSession }: ApprovalView): VNode {
  const [post, refusal] = usePost();
  const [answers, setAnswers] = useState(questions?.map(() => ''));
  // The second half of a double click would land on the next request.
  const answer =
    (body: object) =>
    ({ detail }: MouseEvent) =>
      detail < 2 && post(`/approvals/${encodeURIComponent(id)}`, body);
  return (
    <article class="warn" aria-label={`Approval in ${topic}`}>
      <div>
        <State state="waiting" /> <a href={linkTo('topics', topic)}>{topic}</a> asks to use <b>{tool}</b>.{' '}
        <span class="dim">{reason}</span>
        {!questions && <pre>{revealed(summary)}</pre>}
        {questions?.map(({ question, options }, index) => (
          <label key={question}>
            {question}
            <input
              list={`${id}-${index}`}
              placeholder={options.join(' / ')}
              onInput={({ currentTarget }) => setAnswers(answers?.with(index, currentTarget.value))}
            />
            <datalist id={`${id}-${index}`}>
              {options.map((option) => (
                <option key={option} value={option} />
              ))}
            </datalist>
          </label>
        ))}
        <Fault text={refusal} />
      </div>
      <button
        type="button"
        class="primary"
        disabled={answers?.includes('')}
        onClick={answer({ decision: 'allow', answers })}
      >
        {questions ? 'Answer' : 'Allow'}
      </button>
      {offersSession && (
        <button type="button" onClick={answer({ decision: 'allow', scope: 'session' })}>
          Allow for this conversation
        </button>
      )}
      <button type="button" onClick={answer({ decision: 'deny' })}>
        Deny
      </button>
    </article>
  );
}
