export const ROLES = ['owner', 'manager', 'support', 'warehouse', 'payments', 'viewer', 'metrics'] as const;
export type Role = (typeof ROLES)[number];

/** Each operator's route needs one of these. An owner has them all, and is left out of the lists. */
const ROLES_WITH = {
  monitor: ['manager', 'support', 'warehouse', 'payments', 'viewer', 'metrics'],
  read: ['manager', 'support', 'warehouse', 'payments', 'viewer'],
  readMoney: ['manager', 'support', 'payments', 'viewer'],
  readActions: ['manager', 'support', 'viewer'],
  ship: ['manager', 'support', 'warehouse'],
  restockItems: ['manager', 'warehouse'],
  /** To extend, cancel and refund. */
  serveOrders: ['manager', 'support', 'payments'],
  recordPayments: ['manager', 'payments'],
  serveBuyers: ['manager', 'support'],
  manage: ['manager'],
  manageKeys: [],
} satisfies Record<string, Role[]>;

export type Permission = keyof typeof ROLES_WITH;

/** Whoever holds a key, or ADMIN_TOKEN. */
export interface Staff {
  name: string;
  role: Role;
}

export const ADMIN: Staff = { name: 'ADMIN_TOKEN', role: 'owner' };

export function rolesWith(permission: Permission): Role[] {
  return ['owner', ...ROLES_WITH[permission]];
}

export function isAllowed(role: Role, permission: Permission): boolean {
  return role === 'owner' || (ROLES_WITH[permission] as Role[]).includes(role);
}
