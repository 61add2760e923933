import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Permission } from '../../domain/roles.ts';
import type { Action } from '../shared/loading.ts';
import { Alert, type Children } from '../shared/parts.tsx';
import { may } from './caller.tsx';
import { useSettling } from './settling.ts';

interface Props extends Children {
  /** The page's, so that a refusal outlasts the button. The page shows it. */
  action: Action;
  /** Without this permission it is not shown. */
  needs: Permission;
  act(): Promise<unknown>;
  /** A question to confirm first. */
  ask?: string;
  disabled?: boolean;
  primary?: boolean;
}

/** A button that changes something, and takes no click that was aimed at something else. */
export function CommandButton(props: Props): VNode | null {
  const button = useRef<HTMLButtonElement>(null);
  const disabled = useSettling(button) || props.disabled || props.action.busy;
  if (!may(props.needs)) return null;
  return (
    <button
      ref={button}
      type="button"
      class={props.primary ? 'primary' : undefined}
      aria-disabled={disabled}
      onClick={() => {
        if (!disabled && (!props.ask || confirm(props.ask))) props.action.run(() => props.act());
      }}
    >
      {props.children}
    </button>
  );
}

/** For the buttons of a long list: it stays in view, and moves no row. */
export function RefusalNotice({ of }: { of: Action }): VNode | null {
  return of.problem ? (
    <div class="pinned">
      <Alert problem={of.problem} />
    </div>
  ) : null;
}
