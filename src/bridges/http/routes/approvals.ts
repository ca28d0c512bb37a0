import { approvalAnswer, describeApproval } from '../../../actors/approvals.js';
import { COMMIT } from '../../public-commands.js';
import { route } from '../route.js';

export const approvalRoutes = [
  route({
    method: 'GET',
    url: '/approvals',
    summary: 'List the requests that wait for a person',
    handle: ({ runtime }) =>
      runtime.store.approvals.open().map((approval) => describeApproval(runtime, approval)),
  }),
  route({
    method: 'POST',
    url: '/approvals/:id',
    summary: 'Allow or deny one request',
    params: approvalAnswer.pick({ id: true }),
    body: approvalAnswer.omit({ id: true }),
    handle: ({ params, body, runtime }) =>
      runtime.bus.request('approval.answer', { ...body, ...params }, COMMIT),
  }),
];
