// Who is signed in, and what the pages may therefore show. The service checks every request itself.
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { isAllowed, type Permission, type Staff } from '../../domain/roles.ts';
import type { Children } from '../shared/parts.tsx';
import { admin, token } from './admin.ts';

const known = signal<{ token: string | undefined; staff: Staff } | undefined>(undefined);

export function caller(): Staff | undefined {
  return known.value?.token === token.value ? known.value?.staff : undefined;
}

export async function readCaller(): Promise<void> {
  const asked = token.value;
  if (asked) known.value = { token: asked, staff: await admin<Staff>('GET', '/me') };
}

export function may(permission: Permission): boolean {
  const staff = caller();
  return staff !== undefined && isAllowed(staff.role, permission);
}

/** Shows its children only to those who have the permission. */
export function Needs({ permission, children }: Children & { permission: Permission }): VNode | null {
  return may(permission) ? <>{children}</> : null;
}
