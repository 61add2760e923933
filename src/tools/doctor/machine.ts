import { connectionCapacity } from '../../http/server.ts';
import type { Settings } from '../../infra/settings.ts';
import type { Finding } from './finding.ts';
import { finding } from './finding.ts';

const OLDEST_NODE = '20.19';

export async function* checkMachine({ DATABASE_POOL_SIZE, QUEUE_SIZE }: Settings): AsyncGenerator<Finding> {
  const { node } = process.versions;
  const isOld = node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0;
  yield finding('machine.node', `Node is ${node}.`, isOld && ['risk', `Use ${OLDEST_NODE} or later.`]);
  const connections = connectionCapacity(DATABASE_POOL_SIZE);
  yield finding(
    'machine.open_files',
    `The limit on open files allows ${connections} connections.`,
    connections < QUEUE_SIZE && [
      'warning',
      'A crowd would be turned away before the queue is full. Raise ulimit -Hn, or LimitNOFILE, to 65536.',
    ],
  );
}
