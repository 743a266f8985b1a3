:- module(planlog_leaves, [leaf/3, checked_text/3, one_word/1, variable_name/1, plain/2]).
:- encoding(utf8).

/** <module> Text, numbers and truth values

Beside plain JSON, a leaf can arrive in one of three wrappers. No plan can spell their names.

  - 'Spelled'(Value, Text): a number or a bare true, false or null, as it was written. Value is `huge` for a number
    that JSON cannot carry exactly
  - 'Late'(Value): the value of an expression
  - 'Partial'(Text): late text that is not all of what was read
*/

:- use_module('../ops', [op_arity/2, op_capability/2]).

%!  leaf(+Definition, +Written, -Result) is semidet.
%
%   Result is ok(Normal) or bad(Reason). Fails if Written is not even of the right type.

leaf(text(Rule), Written, Result) :-
    text(Written, Rule, Text),
    checked_text(Rule, Text, Result).
leaf(words(Words), Written, ok(Word)) :-
    text(Written, any, Word),
    memberchk(Word, Words).
leaf(integer(Least), Written, Result) :-
    amount(Written, Number),
    (   Number == huge
    ->  Result = bad(huge)
    ;   integer(Number),
        Number >= Least,
        Result = ok(Number)
    ).
leaf(seconds, Written, Result) :-
    amount(Written, Number),
    (   Number == huge
    ->  Result = bad(huge)
    ;   Number > 0,
        Result = ok(Number)
    ).
leaf(boolean, Written, ok(Truth)) :-
    (   Written = 'Late'(Text)
    ->  memberchk(Text-Truth, ["true"-true, "false"-false])
    ;   plain(Written, Truth),
        memberchk(Truth, [true, false])
    ).
leaf(data, Written, Result) :-
    plain(Written, Value),
    atomic(Value),
    ( Value == huge -> Result = bad(huge) ; Result = ok(Value) ).

%!  plain(+Written, -Value) is det.

plain('Spelled'(Value, _), Value) :- !.
plain('Late'(Value), Value) :- !.
plain('Partial'(Value), Value) :- !.
plain(Value, Value).

text(Text, _, Text) :-
    string(Text),
    !.
text('Spelled'(Value, Text), Rule, Text) :-
    !,
    ( Rule == argument -> true ; memberchk(Value, [true, false, null]) ).
text('Partial'(Text), _, Text) :-
    !.
text('Late'(Value), _, Text) :-
    !,
    ( string(Value) -> Text = Value ; integer(Value), number_string(Value, Text) ).
text(Integer, argument, Text) :-
    integer(Integer),
    number_string(Integer, Text).

% An --input is always text, so late digits count as a number.
amount('Late'(Text), Number) :-
    string(Text),
    !,
    string_length(Text, Length),
    between(1, 15, Length),
    lacks(Text, "\0\"),
    split_string(Text, "", "0123456789.", [""]),
    number_string(Written, Text),
    amount(Written, Number).
amount(Written, Number) :-
    plain(Written, Value),
    (   float(Value), abs(Value) < 2**53, Value =:= truncate(Value)
    ->  Number is truncate(Value)
    ;   ( number(Value) ; Value == huge )
    ->  Number = Value
    ).

%!  checked_text(+Rule, +Text:string, -Result) is det.

checked_text(any, Text, ok(Text)) :- !.
checked_text(filled, Text, Result) :-
    !,
    ( Text == "" -> Result = bad(empty) ; Result = ok(Text) ).
checked_text(Rule, Text, Result) :-
    % The quick search takes an à for a NUL.
    (   sub_atom_icasechk(Text, _, '\0\'), \+ lacks(Text, "\0\")
    ->  Result = bad(nul)
    ;   Text == "", Rule \== argument
    ->  Result = bad(empty)
    ;   normal_text(Rule, Text, Normal)
    ->  Result = ok(Normal)
    ;   Result = bad(Rule)
    ).

normal_text(name, Text, Text).
normal_text(argument, Text, Text).
normal_text(path, Text, Path) :-
    (   is_tidy(Text)
    ->  Path = Text
    ;   split_string(Text, "/", "", Parts),
        named_parts(Parts, Named),
        path_of(Parts, Named, Path)
    ).
% Git would read these as an option, a forced push, a refspec or a revision expression.
normal_text(git_name, Text, Text) :-
    split_string(Text, " \t\n\r:?*[\\", "", [_]),
    string_code(1, Text, First),
    First \== 0'-,
    First \== 0'+.
normal_text(host, Text, Host) :-
    string_lower(Text, Lower),
    string_length(Lower, Length),
    Length =< 259,
    string_codes(Lower, Codes),
    (   phrase(address, Codes)
    ->  atomics_to_string(["[", Lower, "]"], Host)
    ;   once(phrase(( ( "[", address, "]" ; labels ), port ), Codes)),
        Host = Lower
    ).
normal_text(tool_name, Text, Text) :-
    capability_name(Text),
    \+ ( op_arity(Op, _), atom_string(Op, Text) ),
    \+ ( op_capability(Name/_, tool(Capability)), Name \== tool, atom_string(Capability, Text) ).
normal_text(capability, Text, Capability) :-
    (   string_concat("tool(", Rest, Text),
        string_concat(Name, ")", Rest)
    ->  true
    ;   Name = Text
    ),
    capability_name(Name),
    atomics_to_string(["tool(", Name, ")"], Capability).

labels --> some(`abcdefghijklmnopqrstuvwxyz0123456789-_`, _), ( ".", labels ; [] ).

% IPv6: eight groups, or fewer around one `::`. An IPv4 address may stand for the last two.
address --> groups(8, last).
address --> groups(Before, first), "::", groups(After, last), { Before + After < 8 }.

groups(0, _) --> [].
groups(Count, Half) --> some_groups(Count, Half).

some_groups(2, last) --> octet, ".", octet, ".", octet, ".", octet.
some_groups(Count, Half) -->
    some(`0123456789abcdef`, Codes),
    { length(Codes, Length), Length =< 4 },
    ( { Count = 1 } ; ":", some_groups(More, Half), { Count is More + 1 } ).

octet --> some(`0123456789`, [First|Digits]), { ( First == 0'0 -> Digits == [] ; number_codes(N, [First|Digits]), N < 256 ) }.

port --> [].
port --> ":", some(`0123456789`, [First|Digits]), { First \== 0'0, number_codes(Port, [First|Digits]), Port < 65536 }.

some(Allowed, [Code|Codes]) --> [Code], { memberchk(Code, Allowed) }, ( some(Allowed, Codes) -> [] ; { Codes = [] } ).

capability_name(Name) :-
    Name \== "",
    split_string(Name, " \t\n\r@,()", "", [_]).

% No part is empty or starts with a dot. Searching is much cheaper than splitting.
is_tidy(Path) :-
    \+ sub_atom_icasechk(Path, _, '//'),
    \+ sub_atom_icasechk(Path, _, '/.'),
    \+ string_code(1, Path, 0'.),
    string_length(Path, Length),
    \+ string_code(Length, Path, 0'/).

named_parts([], []).
named_parts([Part|Parts], Named) :-
    ( ( Part == "" ; Part == "." ) -> Named = Rest ; Named = ["/", Part|Rest] ),
    named_parts(Parts, Rest).

path_of([""|_], [], "/") :- !.
path_of([""|_], Named, Path) :- !, atomics_to_string(Named, Path).
path_of(_, [], ".") :- !.
path_of(_, [_|Named], Path) :- atomics_to_string(Named, Path).

%!  one_word(+Text:string) is semidet.
%
%   No shell would see more in Text than the name of a program.

one_word(Text) :-
    split_string(Text, " \t\n\r|&;<>$`*]\"", "", [_]).

%!  variable_name(+Key) is semidet.

variable_name(Key) :-
    string(Key),
    Key \== "",
    lacks(Key, "="),
    lacks(Key, "\0\").

lacks(Text, Part) :-
    \+ sub_string(Text, _, _, _, Part).
