import { useId, useState, type ComponentProps, type ReactNode } from "react";
import { Sentence } from "./text";

export interface Bound<T> {
  value: T;
  onChange: (value: T) => void;
}

/** Returns a function that binds a field to one property of a value. */
export function binder<T extends object>(value: T, onChange: (value: T) => void) {
  return <K extends keyof T>(name: K): Bound<T[K]> => ({ value: value[name], onChange: (next) => onChange({ ...value, [name]: next }) });
}

export function useForm<T extends object>(initial: T) {
  const [value, setValue] = useState(initial);
  return [value, binder(value, setValue), setValue] as const;
}

interface Labelled {
  label: string;
  hint?: string;
}

function Field({ label, hint, children }: Labelled & { children: (props: { id: string; "aria-describedby"?: string }) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && (
        <small id={`${id}-hint`}>
          <Sentence text={hint} />
        </small>
      )}
    </div>
  );
}

type TextProps = Labelled &
  Bound<string> &
  Pick<ComponentProps<"input">, "type" | "required" | "placeholder" | "disabled"> & {
    /** More than one makes it a box that grows. */
    rows?: number;
    mono?: boolean;
    suggestions?: string[];
  };

export function Text({ label, hint, value, onChange, rows, mono, suggestions, ...rest }: TextProps) {
  const shared = { value, className: mono ? "mono" : undefined, spellCheck: !mono, autoComplete: "off", ...rest };
  return (
    <Field label={label} hint={hint}>
      {(ids) =>
        rows ? (
          <textarea
            {...ids}
            {...shared}
            rows={rows}
            style={{ minHeight: `calc(${rows}lh + 14px)` }}
            onChange={(event) => onChange(event.target.value)}
          />
        ) : (
          <>
            <input {...ids} {...shared} list={suggestions && `${ids.id}-list`} onChange={(event) => onChange(event.target.value)} />
            {suggestions && (
              <datalist id={`${ids.id}-list`}>
                {suggestions.map((item) => (
                  <option key={item} value={item} />
                ))}
              </datalist>
            )}
          </>
        )
      }
    </Field>
  );
}

const lines = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** A list, one item a line. */
export function Lines({ value, onChange, ...rest }: Omit<TextProps, "value" | "onChange"> & Bound<string[]>) {
  const [typed, setTyped] = useState("");
  // What was typed keeps its blank lines for as long as it means the same list.
  const text = lines(typed).join("\n") === value.join("\n") ? typed : value.join("\n");
  return (
    <Text
      rows={2}
      {...rest}
      value={text}
      onChange={(next) => {
        setTyped(next);
        onChange(lines(next));
      }}
    />
  );
}

export function Amount({
  label,
  hint,
  value,
  onChange,
  ...rest
}: Labelled & Bound<number | undefined> & Pick<ComponentProps<"input">, "min" | "max" | "step" | "placeholder" | "required">) {
  return (
    <Field label={label} hint={hint}>
      {(ids) => (
        <input
          {...ids}
          {...rest}
          type="number"
          value={value ?? ""}
          onChange={({ target }) => onChange(target.value === "" ? undefined : target.valueAsNumber)}
        />
      )}
    </Field>
  );
}

type Options<V> = { options: [V, string][] };

export function Select<V extends string>({
  value,
  onChange,
  options,
  ...rest
}: Bound<V> & Options<V> & { id?: string; "aria-label"?: string; required?: boolean; disabled?: boolean }) {
  return (
    <select {...rest} value={value} onChange={(event) => onChange(event.target.value as V)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Choice<V extends string>({ label, hint, ...rest }: Labelled & Bound<V> & Options<V> & { required?: boolean }) {
  return (
    <Field label={label} hint={hint}>
      {(ids) => <Select {...ids} {...rest} />}
    </Field>
  );
}

export function Check({ label, value, onChange }: { label: string } & Bound<boolean>) {
  return (
    <label className="check">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

/** A few exclusive options, side by side. */
export function Segments<V extends string>({ label, value, onChange, options }: { label: string } & Bound<V> & Options<V>) {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {text}
        </label>
      ))}
    </div>
  );
}
