:- module(planlog_phrases, [shown/2, quoted/3, described/2, abridged/4, suggestion/4, nearest/3, near/3]).
:- encoding(utf8).

/** <module> A plan's own text inside a message: short, and with control characters escaped */

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, last/2, member/2, numlist/3]).
:- use_module(leaves, [plain/2]).

%!  shown(+Value, -Text:string) is det.
%
%   A plain word stands as it is, and anything else in double quotes.

shown(Written, Text) :-
    plain(Written, Value),
    clipped(Value, 60, Short),
    string_chars(Short, Chars),
    (   Chars \== [],
        forall(member(Char, Chars), ( char_type(Char, csym) ; memberchk(Char, [/, '.', -]) ))
    ->  Text = Short
    ;   quoted(json, Short, Text)
    ).

%!  quoted(+Style:atom, +Value, -Text:string) is det.

quoted(Style, Value, Text) :-
    clipped(Value, 200, Short),
    ( Style == term -> atom_string(Quotable, Short) ; Quotable = Short ),
    format(string(Printed), "~q", [Quotable]),
    % Prolog leaves a word of symbols bare, which a plan cannot.
    (   sub_atom(Printed, 0, 1, _, First), ( char_type(First, alpha) ; memberchk(First, ['"', '\'']) )
    ->  Text = Printed
    ;   format(string(Text), "~q", [Short])
    ).

clipped(Value, Most, Short) :-
    format(string(Text), "~w", [Value]),
    (   sub_string(Text, 0, Most, After, Start), After > 0
    ->  string_concat(Start, "...", Short)
    ;   Short = Text
    ).

%!  described(+Value, -Text:string) is det.

described('Spelled'(_, Spelling), Text) :- !, clipped(Spelling, 40, Text).
described('Pair'(Sign, _, _, _), Text) :- !, format(string(Text), "two terms joined by ~w", [Sign]).
described('Dict'(Tag, _), Text) :- !, clipped(Tag, 40, Short), string_concat(Short, "{...}", Text).
described(Written, Text) :-
    plain(Written, Value),
    (   string(Value) -> clipped(Value, 40, Short), quoted(json, Short, Text)
    ;   Value == [] -> Text = "an empty list"
    ;   is_list(Value) -> length(Value, Length), format(string(Text), "a list of ~d", [Length])
    ;   Value = {Key: _}, string(Key) -> shown(Key, Shown), format(string(Text), "an object with the key ~w", [Shown])
    ;   ( Value == {} ; Value = {_} ) -> Text = "an object"
    ;   compound(Value)
    ->  compound_name_arity(Value, Name, Arity),
        clipped(Name, 40, Short),
        format(string(Text), "~w/~d", [Short, Arity])
    ;   clipped(Value, 40, Text)
    ).

%!  abridged(+Items:list, +Most:integer, +Separator, -Text:atom) is det.

abridged(Items, Most, Separator, Text) :-
    length(Items, Count),
    (   Count > Most
    ->  length(Start, Most),
        append(Start, _, Items),
        Left is Count - Most,
        format(string(More), "(~D more)", [Left]),
        append(Start, [More], Shown)
    ;   Shown = Items
    ),
    atomic_list_concat(Shown, Separator, Text).

%!  suggestion(+Wrong, +Known:list, +Lead:string, -Hint:string) is det.
%
%   Hint names the nearest of Known, or lists them after Lead if none is near.

suggestion(Wrong, Known, Lead, Hint) :-
    (   nearest(Wrong, Known, Best)
    ->  shown(Best, Shown),
        format(string(Hint), "Did you mean ~w?", [Shown])
    ;   maplist(shown, Known, Names),
        abridged(Names, 20, ", ", Listed),
        format(string(Hint), "~w ~w.", [Lead, Listed])
    ).

%!  nearest(+Wrong, +Known:list, -Best) is semidet.

nearest(Wrong, Known, Best) :-
    folded(Wrong, Codes),
    findall(Cost-Name, ( member(Name, Known), folded(Name, Other), resembles(Codes, Other, Cost) ), Near),
    keysort(Near, [_-Best|_]).

folded(Value, Codes) :-
    clipped(Value, 24, Short),
    string_lower(Short, Lower),
    string_codes(Lower, Codes).

resembles(Codes, Other, Cost) :-
    length(Other, Length),
    distance(Codes, Other, Cost),
    (   Cost =< min(Length - 1, (Length + 2) // 3)
    ->  true
    ;   Length >= 3,
        ( append(Other, _, Codes) ; Codes = [_, _, _|_], append(Codes, _, Other) )
    ->  true
    ).

%!  near(+Written, +Name, +Slips:integer) is semidet.
%
%   Written, in any letter case, is at most Slips away from Name.

near(Written, Name, Slips) :-
    string_length(Written, Length),
    string_length(Name, NameLength),
    abs(Length - NameLength) =< Slips,
    folded(Written, Codes),
    folded(Name, Other),
    distance(Codes, Other, Cost),
    Cost =< Slips.

% How many letters were added, dropped, changed or swapped. The table is filled one row at a time.
distance(Codes, Other, Cost) :-
    length(Other, Length),
    numlist(0, Length, Row),
    rows(Codes, none, Other, Row, Row, Cost).

rows([], _, _, _, Row, Cost) :-
    last(Row, Cost).
rows([Code|Codes], Previous, Other, Older, [Corner|Above], Cost) :-
    Left is Corner + 1,
    row(Other, none, Previous-Code, [0|Older], [Corner|Above], Left, Row),
    rows(Codes, Code, Other, [Corner|Above], [Left|Row], Cost).

row([], _, _, _, _, _, []).
row([Other|Others], Before, Previous-Code, [Far|Older], [Corner, Up|Above], Left, [Cost|Row]) :-
    (   Other == Code
    ->  Cost = Corner
    ;   Other-Before == Previous-Code
    ->  Cost is 1 + min(Far, min(Up, Left))
    ;   Cost is 1 + min(Corner, min(Up, Left))
    ),
    row(Others, Other, Previous-Code, Older, [Up|Above], Cost, Row).
