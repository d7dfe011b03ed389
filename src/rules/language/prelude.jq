# Builtins that jaq lacks, or defines otherwise than gojq. A definition here hides an earlier one of the same name.

# SQL-style operators.
def IN(candidates): . as $wanted | any(candidates; . == $wanted);
def IN(source; candidates): any(source | IN(candidates); .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def JOIN($table; rows; key): rows | [., $table[key]];
def JOIN($table; rows; key; merge): JOIN($table; rows; key) | merge;
def JOIN($table; key): [JOIN($table; .[]; key)];

# Searching and trimming let null and other types pass, where jaq's own fail.
def _indices($part): indices($part);
def indices($part): if . != null then _indices($part) end;
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1];

def _ltrimstr($part): ltrimstr($part);
def _rtrimstr($part): rtrimstr($part);
def ltrimstr($part): if isstring and ($part | isstring) then _ltrimstr($part) end;
def rtrimstr($part): if isstring and ($part | isstring) then _rtrimstr($part) end;
def trimstr($part): ltrimstr($part) | rtrimstr($part);

def _split($glue): split($glue);
def split($glue): if . == "" and $glue != "" then [""] else _split($glue) end;

def _tonumber: tonumber;
def tonumber: [_tonumber] | if length == 1 then .[0] else error("cannot parse as number") end;

def @base64d: tostring | . + ["", "", "==", "="][length % 4] | decode_base64;

def _join($glue): join($glue);
def join($glue):
  map(if . == null then "" elif . >= [] then error("cannot join an array or an object") end) | _join($glue);

def @csv: map(if isstring then "\"\(split("\"") | join("\"\""))\"" end) | join(",");
def @tsv:
  def swap($old; $new): split($old) | join($new);
  map(if isstring then swap("\\"; "\\\\") | swap("\t"; "\\t") | swap("\n"; "\\n") | swap("\r"; "\\r") end) | join("\t");

def from_entries:
  reduce .[] as $entry ({};
    .[$entry | .key // .Key // .name // .Name | tostring] = ($entry | if has("value") then .value else .Value end));
def with_entries(f): to_entries | map(f) | from_entries;

# Setting a path creates what is missing, and deleting one ignores it.
def setpath($path; $value):
  if $path == [] then $value
  else
    $path[0] as $step
    | if $step | isnumber then (. // []) | . + [range(length; $step + 1) | null] else . // {} end
    | .[$step] |= setpath($path[1:]; $value)
  end;
def delpaths($paths): reduce ($paths | unique | reverse[]) as $path (.;
  if getpath($path[:-1]) != null then getpath($path) |= empty end);
def del(f): delpaths([path(f)]);
def leaf_paths: paths(scalars);

def tostream:
  def events($at):
    if . >= [] and length > 0
    then keys_unsorted as $keys | ($keys[] as $key | .[$key] | events($at + [$key])), [$at + $keys[-1:]]
    else [$at, .] end;
  events([]);
def fromstream(events):
  foreach events as $event ([null, false];
    (if .[1] then null else .[0] end) as $sofar
    | if $event | length == 2
      then [($sofar | setpath($event[0]; $event[1])), $event[0] == []]
      else [$sofar, ($event[0] | length == 1)] end;
    select(.[1])[0]);

def strptime($format): _parse_time($format) | gmtime;

# Regular expressions, on the primitives of regexes.rs.
def test($re; $flags): _test($re; $flags);
def match($re; $flags): _matches($re; $flags)[];
def _named: reduce (.captures[] | select(.name)) as $group ({}; .[$group.name] = $group.string);
def capture($re; $flags): match($re; $flags) | _named;
def scan($re; $flags): match($re; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end;
def split($re; $flags): _between($re; "g" + $flags);
def splits($re; $flags): split($re; $flags)[];
def sub($re; replacement; $flags):
  _between($re; $flags) as $kept
  | reduce (_matches($re; $flags) | to_entries[]) as {$key, $value} ($kept[0];
      . + ($value | _named | replacement) + $kept[$key + 1]);
def gsub($re; replacement; $flags): sub($re; replacement; "g" + $flags);
def test($re): test($re; null);
def match($re): match($re; null);
def capture($re): capture($re; null);
def scan($re): scan($re; null);
def splits($re): splits($re; null);
def sub($re; replacement): sub($re; replacement; null);
def gsub($re; replacement): sub($re; replacement; "g");
